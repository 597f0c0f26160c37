// Compares what a process does with a change against what it does without.
#ifndef ENGINE_VERIFY_H
#define ENGINE_VERIFY_H

#include "engine/diagnose.h"

// Whatever loaded fit files before must get the same files, whatever failed must not begin to load on an
// empty stand-in, and nothing may be handed another major version.
// Returns the search in the changed process at which things go another way, or NULL.
const struct search *find_harm(struct prediction *before, struct prediction *after);
// An import that a supplied stand-in lacks, which counts as harm; or NULL.
const struct failure *short_stand_in(const struct prediction *prediction);

// The search in another prediction of the process that stands for this one, or that has loaded its name
// earlier; or NULL.
const struct search *counterpart_in(const struct prediction *prediction, const struct search *search);
// Whether the process gets the file of that choice without being followed.
bool is_as_chosen(struct prediction *prediction, const struct search *chosen);
// The first choice that lets code load in the followed process, and that the other does not get; or NULL.
const struct search *first_unmet_choice(const struct prediction *followed, struct prediction *other);
// The same, or else the first search that nothing was chosen for, and that ends on another build there.
const struct search *first_difference(const struct prediction *followed, struct prediction *other);

#endif

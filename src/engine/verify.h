// Compares what a launch does with a change against what it does without.
#ifndef ENGINE_VERIFY_H
#define ENGINE_VERIFY_H

#include "engine/diagnose.h"

struct harm {
    const struct lookup
        *lookup; // in the changed process, where things go another way; NULL if there is no harm
    const struct loaded *lost; // what that name led to before; may be NULL
};

// Whatever loaded fit files before must get the same files, whatever failed must not begin to load on an
// empty stand-in, and nothing may be handed another major version.
struct harm find_harm(struct prediction *before, struct prediction *after);
// An import that a supplied stand-in lacks, which counts as harm; or NULL.
const struct fault *short_stand_in(const struct prediction *prediction);
// The link that took the lookup off its old way, or NULL.
const struct link *link_behind(const struct lookup *lookup);

#endif

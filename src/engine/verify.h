// Compares what a launch does with a change against what it does without.
#ifndef ENGINE_VERIFY_H
#define ENGINE_VERIFY_H

#include "engine/diagnose.h"

struct harm {
    const struct lookup
        *lookup; // in the changed process, where things go another way; NULL if there is no harm
    const struct loaded *lost; // what that name led to before; may be NULL
};

// Whatever loaded fit files before must get the same files, and nothing may be handed another major version.
struct harm find_harm(struct prediction *before, struct prediction *after);
// An import that a supplied stand-in lacks, which counts as harm; or NULL.
const struct fault *short_stand_in(const struct prediction *prediction);
// The lookup by which a host that fell back to the CPU would load its plug-in on other code's stand-in, or
// NULL. Where there is a GPU, it would then choose that, and fail.
const struct lookup *lure(const struct prediction *before, const struct prediction *after);
// The link that took the lookup off its old way, or NULL.
const struct link *link_behind(const struct lookup *lookup);

#endif

// The state of solve(), for its own files.
#ifndef ENGINE_SOLVER_H
#define ENGINE_SOLVER_H

#include "engine/solve.h"

struct solver {
    struct engine *engine;
    const struct overlay *overlay;
    struct solution solution;
    struct wants wants;
    struct map wants_by_name;
    struct bans bans;
};

// Each returns whether a want has changed.
// With `deep`, also for the needs of files that are at fault themselves, and may yet be replaced.
bool demand_cures(struct solver *solver, const struct prediction *prediction, bool deep);
bool obey_own_path(struct solver *solver, struct prediction *prediction);
bool demand_newer_driver(struct solver *solver, struct prediction *prediction);
bool demand_file(struct solver *solver, struct prediction *prediction, const struct lookup *lookup,
                 const char *file);

struct demand *demand_of(const struct want *want, const struct launch *launch);
struct want *want_named(const struct solver *solver, const char *name);
// Behind a link, a library no longer finds what its $ORIGIN led to. That is our doing. Returns that file, or
// NULL.
const char *lost_neighbour(const struct fault *fault);

void list_problems(struct solver *solver);

#endif

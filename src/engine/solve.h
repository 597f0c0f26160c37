// The smallest plan that cures a set of launches and harms none of them.
#ifndef ENGINE_SOLVE_H
#define ENGINE_SOLVE_H

#include "engine/want.h"

// Something that goes wrong without the plan, or even with it.
struct problem {
    const struct fault *fault;
    const struct shim_candidate *fits; // a real copy that would do; may be NULL
    struct shim_candidates candidates; // all that the finder met
    const struct link *cure;           // NULL if the plan does not help
    const struct fault *obstacle;      // what still ails the launch with the plan; NULL if all of it verifies
    bool mixes_majors;                 // with the plan, two CUDA major versions are in the process
    bool starts;                       // with the plan, the code that needs it loads
};
SHIM_LIST(problems, const struct problem);

struct solution {
    struct plan plan;
    struct predictions before, after; // one of each for each launch; the same where the plan changes nothing
    struct problems problems;
    struct faults refusals; // for each stand-in that was left out, the import that it lacks
};

SHIM_LIST(solutions, const struct solution);

// The plan is verified: `after` is predicted with it, and find_harm() finds nothing. Past the engine's limits
// it is empty, since a fix for half a program could do harm. The overlay may be NULL.
struct solution solve(struct engine *engine, const struct launches *launches, const struct overlay *overlay);
// Returns false, and leaves the solution alone, if no plan that verifies gives them that driver.
bool solve_with_newer_driver(struct engine *engine, const struct launches *launches, const char *driver,
                             struct solution *solution);
// One for each job of the workload.
struct solutions solve_jobs(struct engine *engine);

// Why the stand-in for the name was left out, or NULL.
const struct fault *refusal_for(const struct solution *solution, const char *name);
// A clause on a stand-in that lacks an import.
const char *shortfall_text(struct shim_arena *arena, const char *name, const char *symbol,
                           const char *importer);

// Whether the input cannot be called healthy.
bool is_serious(const struct problem *problem);

#endif

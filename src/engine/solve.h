// What goes wrong in a set of processes, what resolve() chooses for them, and how much of that links can
// give.
#ifndef ENGINE_SOLVE_H
#define ENGINE_SOLVE_H

#include "engine/diagnose.h"

// Something that goes wrong without cudashim, or even with it.
struct diagnosis {
    const struct failure *failure;
    const struct shim_candidate *fits; // a real copy that would do; may be NULL
    struct shim_candidates candidates; // all that the finder met, if none fits
    const struct link *cure;           // NULL if nothing helps
    const struct failure *obstacle;    // what still ails the process after the cure; may be NULL
    const struct choice *refusal;      // why the stand-in was left out; may be NULL
    bool mixes_majors;                 // after the cure, two CUDA major versions are in the process
    bool starts;                       // after the cure, the code that needs it loads
};
SHIM_LIST(diagnoses, const struct diagnosis);

// Each list has one prediction for each process. They are the same one where nothing changes.
struct solution {
    struct plan plan;
    struct predictions before;   // as things are
    struct predictions followed; // with all that resolve() chooses
    struct predictions after;    // with what the plan or the follower gives of that
    struct diagnoses diagnoses;
};
SHIM_LIST(solutions, const struct solution);

enum cure {
    CURE_BY_LINKS, // as `env` does, and `run` for the start of its program
    CURE_BY_RUN // links for the first process, and the follower from then on; links alone where that cannot
                // go
};

// Past the engine's limits the plan is empty, since a fix for half a program could do harm. The overlay may
// be NULL.
struct solution solve(struct engine *engine, const struct processes *processes, enum cure cure,
                      const struct overlay *overlay);
// Returns false, and leaves the solution alone, if no links give them that driver.
bool solve_with_newer_driver(struct engine *engine, const struct processes *processes, const char *driver,
                             struct solution *solution);
// One for each process group of the workload, by `run`.
struct solutions solve_groups(struct engine *engine);

// Why the follower cannot go into the process's process, as a clause; or NULL.
const char *why_not_followed(struct engine *engine, const struct process *process);

// A clause on a stand-in that lacks an import.
const char *refusal_text(struct shim_arena *arena, const struct choice *refusal);

// Whether the input cannot be called healthy.
bool is_serious(const struct diagnosis *diagnosis);

// For solve().
void list_diagnoses(struct solution *solution);

#endif

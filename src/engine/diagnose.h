// What goes wrong in a predicted process.
#ifndef ENGINE_DIAGNOSE_H
#define ENGINE_DIAGNOSE_H

#include "engine/prediction.h"

struct failure {
    struct prediction *prediction;
    const struct load *load;
    enum need need;
    struct shim_name name;             // its `library` is NULL unless it is NVIDIA's; its `file` never is
    struct loaded *needer;             // may be NULL
    const struct search *search;       // NULL for symbols that are not linked
    const struct shim_candidate *gets; // what the loader takes, with the verdict; NULL if it finds nothing
    const struct missing_symbols *missing; // if symbols are the trouble
    // The code may never ask for it, or takes its absence for an answer. Such a failure is cured if it can
    // be, and is no reason to call a program broken.
    bool is_optional;
    bool is_knock_on;    // the library would have been loaded by a package that has failed
    bool is_self_served; // the code opens the library itself, and must find out truly whether there is one
};

// predict(), with `failures` filled in.
struct prediction *examine(struct engine *engine, const struct process *process,
                           struct conditions conditions);

// What a followed process would have met without that choice; NULL if nothing that the user should hear of.
const struct failure *failure_averted_by(struct prediction *prediction, const struct search *chosen);

// Whether the failure is only that a stand-in has no real library behind it.
bool is_empty_stand_in_only(const struct failure *failure);
// Whether the library comes with the driver, and there is none. That is ordinary, and a stand-in says so.
bool is_part_of_absent_driver(const struct failure *failure);
// Whether one of NVIDIA's libraries imports from its outsider_of(), and does not get that.
bool misses_outsider(const struct failure *failure);
// The first that is not optional, or NULL.
const struct failure *first_serious_failure(const struct prediction *prediction);

// An object that needs each CUDA major version.
enum {
    CUDA_MAJOR_LIMIT = 32
};
struct majors {
    const struct loaded *needers[CUDA_MAJOR_LIMIT];
    unsigned count, newest;
};
struct majors majors_in(const struct prediction *prediction);

#endif

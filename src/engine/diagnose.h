// What goes wrong in a predicted process.
#ifndef ENGINE_DIAGNOSE_H
#define ENGINE_DIAGNOSE_H

#include "engine/prediction.h"

struct fault {
    struct prediction *prediction;
    const struct opening *opening;
    enum need need;
    struct shim_name name;             // its `library` is NULL unless it is NVIDIA's; its `file` never is
    struct loaded *needer;             // may be NULL
    const struct lookup *lookup;       // NULL for symbols that are not linked
    const struct shim_candidate *gets; // what the loader takes, with the verdict; NULL if it finds nothing
    const struct gap *gap;             // if symbols are the trouble
    // The code may never ask for it, or takes its absence for an answer. Such a fault is cured if it can be,
    // and is no reason to call a program broken.
    bool is_excusable;
    bool is_knock_on;    // the library would have been loaded by a package that has failed
    bool is_self_served; // the code opens the library itself, and must find out truly whether there is one
};

// predict(), with `faults` filled in.
struct prediction *examine(struct engine *engine, const struct launch *launch, struct conditions conditions);

// What a followed process would have met without that choice; NULL if nothing that the user should hear of.
const struct fault *fault_averted_by(struct prediction *prediction, const struct lookup *chosen);

// Whether the fault is only that a stand-in has no real library behind it.
bool is_hollow(const struct fault *fault);
// Whether the library comes with the driver, and there is none. That is ordinary, and a stand-in says so.
bool is_part_of_absent_driver(const struct fault *fault);
// Whether one of NVIDIA's libraries imports from its outsider_of(), and does not get that.
bool misses_outsider(const struct fault *fault);
// The first that is not excusable, or NULL.
const struct fault *first_serious_fault(const struct prediction *prediction);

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

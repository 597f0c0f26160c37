// Finds a library and loads it into this process, with what it needs.
#ifndef SHIM_LOAD_H
#define SHIM_LOAD_H

#include "finder/search.h"

struct shim_loaded {
    void *handle; // NULL if no copy could be loaded
    struct shim_outcome outcome;
};

// The stand-in that this code is a part of, or NULL.
const struct shim_module *shim_own_stand_in(const struct shim_process *process);

// A request on behalf of the modules that depend on the library, and of the code at `caller`.
// False if the file name is not one of NVIDIA's.
bool shim_request_in_process(struct shim_arena *arena, const char *file, const void *caller,
                             struct shim_process *process, struct shim_request *request);

// Takes no copy whose verdict is worse than `worst`, which is SHIM_FIT or SHIM_LACKS_NAMES.
struct shim_loaded shim_load(struct shim_machine *machine, const struct shim_request *request,
                             enum shim_verdict worst);

// Loads this one copy, after what it needs. On failure returns NULL, and the candidate has the reason.
void *shim_load_candidate(struct shim_machine *machine, const struct shim_request *request,
                          struct shim_candidate *candidate);

// The candidate that best explains a failed search, or NULL if there was no real copy at all.
const struct shim_candidate *shim_nearest_miss(const struct shim_outcome *outcome);
// One line that says what was wanted, and why the nearest miss would not do.
const char *shim_explain_failure(struct shim_arena *arena, const struct shim_request *request,
                                 const struct shim_outcome *outcome);

#endif

// Whether a file can serve as the library that is wanted.
#ifndef SHIM_VERDICT_H
#define SHIM_VERDICT_H

#include "finder/loader_order.h"

struct shim_request {
    struct shim_name name;
    const struct shim_process *process;
    struct shim_modules needers; // the first to need the library first
    struct shim_strings symbols; // the names that it should have
    struct shim_modules
        loaded_with; // the code that comes in the same load, which tells its CUDA better than the rest
};

enum shim_verdict {
    SHIM_FIT,
    SHIM_OTHER_RELEASE, // than its relative. This and the next are still usable, as a last resort.
    SHIM_LACKS_NAMES,
    SHIM_DEFECTIVE,
    SHIM_OTHER_ARCHITECTURE,
    SHIM_OTHER_LIBRARY,
    SHIM_OTHER_MAJOR,
    SHIM_STUB,
    SHIM_STAND_IN,
    SHIM_NOT_FOR_WSL,
    SHIM_OLDER_THAN_KERNEL,
    SHIM_NEEDS_NEWER_SYSTEM,
    SHIM_UNTRUSTED, // anyone could have put it there, so it was not read
    SHIM_FAILED,    // looked fit, and did not load or start
};

struct shim_candidate {
    struct shim_module module;
    const char *origin;
    enum shim_route route;
    bool loaded;
    enum shim_defect defect;
    enum shim_verdict verdict;
    const char *reason;
    const char *version; // from the name of the real file, such as "12.4.127"; may be ""
};

SHIM_LIST(shim_candidates, struct shim_candidate);

// Reads the file and judges it. NULL if nothing is there.
struct shim_candidate *shim_judge(struct shim_machine *machine, const struct shim_request *request,
                                  const char *path, const char *origin);
// For a copy that a search came upon, and neither the loader nor the user did. One that hints at another CUDA
// goes last, and no further, since it may well work.
void shim_weigh_hints(struct shim_machine *machine, const struct shim_request *request,
                      struct shim_candidate *candidate);
// As shim_judge(), for a module of the live process, whose file may be gone. NULL if it is another library.
struct shim_candidate *shim_judge_loaded(struct shim_machine *machine, const struct shim_request *request,
                                         const struct shim_module *module);
// False, so that a caller can return it.
bool shim_reject(struct shim_candidate *candidate, enum shim_verdict verdict, const char *reason);

// Whether copies for several CUDA major versions answer to the name.
static inline bool shim_spans_cuda_majors(const struct shim_name *name)
{
    return name->library->traits & SHIM_SPANS_CUDA_MAJORS ||
           (!*name->version && name->library->in_cuda && !(name->library->traits & SHIM_FULLY_REPLACED));
}

// Code that gives no version takes what it gets, so its CUDA only guides the choice where the loader has
// none.
static inline bool shim_serves_as_found(const struct shim_name *name, const struct shim_candidate *found)
{
    return found->verdict == SHIM_FIT || (found->verdict == SHIM_OTHER_MAJOR && !*name->version);
}

// The CUDA major versions that the request's library may be from, as bits; 0 if any will do.
uint32_t shim_majors_wanted(struct shim_machine *machine, const struct shim_request *request);

// The first of the symbols that the object does not export, or NULL.
const char *shim_first_lacking(const struct shim_object *object, const struct shim_strings *symbols);
// Reads the file, even if it is a stand-in.
bool shim_exports_all(struct shim_arena *arena, const char *path, const struct shim_strings *symbols);

#endif

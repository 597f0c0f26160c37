// Where the system's loader looks for a library, and what it takes.
#ifndef SHIM_LOADER_ORDER_H
#define SHIM_LOADER_ORDER_H

#include "finder/machine.h"
#include "finder/process.h"

// How a place comes into a search. Code decides by this; an `origin` is only for people to read.
enum shim_route {
    SHIM_DISCOVERED,
    SHIM_BY_OWN_PATH,     // CUDASHIM_PATH
    SHIM_BY_RPATH,        // ahead of the library path
    SHIM_BY_LIBRARY_PATH, // LD_LIBRARY_PATH; on Windows, PATH
    SHIM_BY_RUNPATH,      // behind it
    SHIM_BY_SYSTEM,       // the cache and the default directories
    SHIM_BY_DLL_ORDER,    // what Windows tries ahead of PATH
    SHIM_BY_SYSTEM32,
    SHIM_ROUTE_COUNT
};

struct shim_place {
    const char *directory;
    enum shim_route route;
    const char *origin;
    const char *file;  // the one file that the loader tries there; NULL in a place that we discovered
    bool moves;        // with the file whose run path it is on
    const void *run;   // equal for the places that come from one search path
    bool is_current;   // it is, or is relative to, the current directory, which is no source of a cure
    bool is_untrusted; // we discovered it, and anyone could have put a library there
};

SHIM_LIST(shim_places, const struct shim_place);

// Returns true to end the search.
typedef bool shim_place_visitor(const struct shim_place *place, void *context);

// Replaces $ORIGIN, $LIB and $PLATFORM. NULL for a path that the loader drops.
const char *shim_expand_tokens(struct shim_machine *machine, enum shim_platform platform, const char *text,
                               const struct shim_module *owner);
// The directories of a module's own DT_RPATH or DT_RUNPATH, expanded.
struct shim_strings shim_run_path(struct shim_machine *machine, const struct shim_process *process,
                                  const struct shim_module *module);
// Every place that the loader would try for a name that `needer`, which may be NULL, needs or opens.
struct shim_places shim_loader_order(struct shim_machine *machine, const struct shim_process *process,
                                     const struct shim_module *needer, const char *name);
// The same, one at a time.
void shim_visit_loader_order(struct shim_machine *machine, const struct shim_process *process,
                             const struct shim_module *needer, const char *name, shim_place_visitor *visit,
                             void *context);
// Whether one of those places has this very file under the name.
bool shim_loader_reaches(struct shim_machine *machine, const struct shim_process *process,
                         const struct shim_module *needer, const char *name,
                         const struct shim_file_info *file);

// The symbol versions of the process's C library, in alphabetical order; none if it cannot be found.
const struct shim_strings *shim_c_library_versions(struct shim_machine *machine,
                                                   const struct shim_process *process);

enum shim_reaction {
    SHIM_TAKES,
    SHIM_GOES_ON,
    SHIM_LEAVES_RUN,
    SHIM_GIVES_UP
};
// What the loader does on meeting such a file.
enum shim_reaction shim_loader_reaction(const struct shim_process *process, enum shim_defect defect,
                                        const struct shim_object *object);

#endif

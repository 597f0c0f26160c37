// All that resolve() asks of a process. The follower answers for the live one, and the command for one that
// it only describes, so that both get the same decision.
#ifndef RESOLVE_VIEW_H
#define RESOLVE_VIEW_H

#include "base/map.h"
#include "finder/search.h"

// A file as the loader would read it. The object has the imports that look like NVIDIA's.
struct object_file {
    const char *path; // that it can be read from
    enum shim_defect defect;
    struct shim_object object;
};

struct view {
    struct shim_machine *machine;
    struct shim_process process; // before the load
    bool is_gpu_optional;
    bool has_asked_for_driver; // `find` gives one by SHIM_BY_OWN_PATH, though CUDASHIM_PATH may not be set

    // The module that the loader takes for the name without a search, or NULL.
    const struct shim_module *(*loaded_as)(struct view *view, const char *name);
    // Whether a loaded module or what it depends on defines the symbol; for NULL, the global scope.
    bool (*is_in_scope)(struct view *view, const struct shim_module *loaded, const char *symbol);
    // Whether a loaded module is there by an earlier choice.
    bool (*was_chosen)(struct view *view, const struct shim_module *loaded);
    // The installed stand-in of that file name, or NULL.
    const char *(*stand_in)(struct view *view, const char *file);

    // The rest have defaults, which go by the disk and the finder.
    // NULL if no file is at the place. The place does not outlive the call.
    const struct object_file *(*read)(struct view *view, const struct shim_place *place);
    // Those that look like NVIDIA's, in alphabetical order.
    const struct shim_strings *(*exports)(struct view *view, const char *path);
    const struct shim_candidate *(*judge)(struct view *view, const struct shim_request *request,
                                          const char *path);
    const struct shim_candidate *(*find)(struct view *view, const struct shim_request *request,
                                         shim_acceptor *accept, void *context);

    // These may be NULL.
    // The module that is this very file, under whatever name.
    const struct shim_module *(*loaded_file)(struct view *view, const struct object_file *file);
    // A file for a name that the loader misses, if the host is taken to have its own way to it.
    const char *(*presumed)(struct view *view, const char *name);

    // The C and C++ runtimes are passed over, and so are the imports of the distribution's own files, which
    // it has linked properly.
    bool is_quick;
    struct map files, export_lists; // what the defaults have read
};

// Of a process with nothing loaded and no stand-ins at hand.
struct view empty_view(struct shim_machine *machine, struct shim_process process);

#endif

#include "follower/live.h"

#include "follower/follower.h"
#include "follower/forks.h"
#include "follower/loaded.h"
#include "follower/python.h"
#include "follower/supply.h"
#include "resolve/bundled.h"

#include <dlfcn.h>
#include <string.h>

static const struct shim_module *loaded_as(struct view *view, const char *name)
{
    const struct shim_module *module = shim_loaded_as(&view->process, name);
    for (size_t i = 0; !module && i < view->process.modules.count; i++) {
        const struct shim_module *other = view->process.modules.items[i];
        if (shim_equal(other->path, name) ||
            (!other->object.soname && shim_equal(shim_base_name(other->path), name)))
            module = other;
    }
    return module;
}

static bool is_in_scope(struct view *view, const struct shim_module *loaded, const char *symbol)
{
    (void)view;
    void *library = find_dlopen()(loaded ? loaded->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
    bool is_there = library && true_dlsym(library, symbol);
    if (library)
        dlclose(library);
    return is_there;
}

static bool was_chosen(struct view *view, const struct shim_module *loaded)
{
    (void)view;
    return was_supplied(loaded->path);
}

static const char *stand_in(struct view *view, const char *file)
{
    struct shim_arena *arena = view->machine->arena;
    const char *path = beside_follower(arena, file);
    if (path && shim_exists(arena, path))
        return path;
    return follower()->bundle ? shim_path(arena, follower()->bundle, file) : NULL;
}

// A healthy load needs no search, and is spared the look at a Python's packages.
static const struct shim_candidate *find(struct view *view, const struct shim_request *request,
                                         shim_acceptor *accept, void *context)
{
    struct shim_process process = *request->process;
    struct shim_request with_sites = *request;
    if (!view->process.sites.count && is_in_scope(view, NULL, "Py_IsInitialized"))
        view->process.sites = python_sites(view->machine->arena, &view->process);
    process.sites = view->process.sites;
    with_sites.process = &process;
    return shim_search(view->machine, &with_sites, accept, context).chosen;
}

static struct live_process describe(struct shim_machine *machine, const void *caller, bool is_whole)
{
    struct shim_process process;
    hold_forks();
    shim_this_process_with(machine->arena, &process, follower()->library_path, is_whole ? NULL : caller);
    release_forks();
    const struct shim_module *calling = shim_module_at(&process, caller);
    return (struct live_process){empty_view(machine, process), calling ? calling : process.program};
}

struct live_process look_at_process(struct shim_machine *machine, const void *caller)
{
    struct live_process live = describe(machine, caller, true);
    machine->remembered = remembered_in(
        machine->arena, follower()->bundle ? follower()->bundle : beside_follower(machine->arena, ""));
    live.view.is_gpu_optional = follower()->is_gpu_optional || is_gpu_optional_on(machine);
    live.view.loaded_as = loaded_as;
    live.view.is_in_scope = is_in_scope;
    live.view.was_chosen = was_chosen;
    live.view.stand_in = stand_in;
    live.view.find = find;
    return live;
}

// Nothing is asked of a loaded module in a walk that only looks.
static const struct shim_module *any_loaded_as(struct view *view, const char *name)
{
    static const struct shim_module any = {.path = ""};
    (void)view;
    return is_loaded(name) ? &any : NULL;
}

struct live_process quick_look_at_process(struct shim_machine *machine, const void *caller, const char *name)
{
    struct live_process live = describe(machine, caller, strchr(name, '$') != NULL);
    live.view.loaded_as = any_loaded_as;
    live.view.is_quick = true;
    return live;
}

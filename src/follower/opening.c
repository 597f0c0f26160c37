#include "follower/opening.h"

#include "base/text.h"
#include "follower/forks.h"
#include "follower/record.h"
#include "follower/spare.h"
#include "os/atomic.h"
#include "os/linking.h"

#include <dlfcn.h>

// Of files that look fit and do not load. docs/limits.md states this.
enum {
    MOST_FAILURES = 4
};

// In the two registers that the trampoline expects.
struct prepared_call {
    const char *name;
    dlopen_function *function;
};
struct prepared_call prepare_opening(const char *name, int mode, const void *caller);

dlopen_function *find_dlopen(void)
{
    static void *known;
    if (!SHIM_LOAD(&known))
        SHIM_STORE(&known, next_function("dlopen"));
    return (dlopen_function *)SHIM_LOAD(&known);
}

void *next_dlopen(const char *name, int mode)
{
    return find_dlopen()(name, mode);
}

static void describe_process(struct opening *opening, const void *caller, bool is_quick)
{
    hold_forks();
    shim_this_process_with(opening->arena, &opening->process, follower()->library_path, is_quick);
    release_forks();
    opening->caller = shim_module_at(&opening->process, caller);
    opening->caller = opening->caller ? opening->caller : opening->process.program;
    opening->closure = (struct shim_closure){&opening->machine, .process = &opening->process};
    opening->choices = (struct choices){0};
}

// Most calls are for a path, and for a file that needs only the runtime. They are spared a look at the
// process.
static bool is_plainly_unrelated(struct opening *opening)
{
    struct shim_object object;
    if (!strchr(opening->name, '/'))
        return shim_is_runtime_library(opening->name);
    if (strchr(opening->name, '$'))
        return false;
    if (shim_object_read(opening->arena, opening->name, &shim_nvidia_imports, &object))
        return true;
    FOR_EACH (const char, needed, object.needed)
        if (!shim_is_runtime_library(needed))
            return false;
    return !object.imports.count;
}

static bool has_to_do_with_cuda(struct opening *opening)
{
    struct shim_closure look = {&opening->machine, &opening->process, .only_looks = true};
    // A stand-in has chosen already.
    if (!opening->caller || opening->caller->object.is_stand_in)
        return false;
    // A library's parts are not all known by their own names.
    if (!strchr(opening->name, '/') && shim_is_nvidias(opening->arena, opening->name))
        return true;
    shim_closure_open(&look, opening->caller, opening->name);
    return look.has_cuda;
}

const char *record_call(struct shim_arena *arena, const char *name, int mode, const void *caller)
{
    struct opening opening = {arena, .machine.arena = arena, .name = name, mode};
    describe_process(&opening, caller, false);
    const struct shim_module *loaded = shim_loaded_as(&opening.process, name);
    struct shim_step step = loaded ? (struct shim_step){name, opening.caller, .file = loaded->path}
                                   : shim_closure_search(&opening.closure, opening.caller, name);
    return record_opening(arena, &step, (mode & RTLD_GLOBAL) != 0);
}

static const char *prepare(struct opening *opening, const void *caller)
{
    describe_process(opening, caller, false);
    if (!has_to_do_with_cuda(opening))
        return opening->name;
    for (int failures = 0; failures < MOST_FAILURES; failures++) {
        add_python_sites(opening);
        choose_libraries(opening);
        const char *name = opening->arena->failed || shim_is_cut_short(&opening->closure)
                               ? opening->name
                               : supply_libraries(opening);
        if (name)
            return name;
        describe_process(opening, caller, false);
    }
    return opening->name;
}

// False also if the look runs out of room.
static bool is_unrelated(const char *name, int mode, const void *caller)
{
    struct shim_arena spare = take_spare_memory();
    struct shim_arena arena = spare.room ? spare : (struct shim_arena){0};
    struct opening opening = {&arena, {&arena, .kept_cache = spare_cache(spare)}, .name = name, mode};
    bool is_related = !is_plainly_unrelated(&opening);
    if (is_related) {
        describe_process(&opening, caller, !strchr(name, '$'));
        is_related = has_to_do_with_cuda(&opening);
    }
    is_related |= arena.failed;
    shim_arena_release(&arena);
    return_spare_memory(spare);
    return !is_related;
}

struct prepared_call prepare_opening(const char *name, int mode, const void *caller)
{
    struct shim_thread_state state = shim_os_enter();
    struct prepared_call call = {name, find_dlopen()};
    struct shim_arena arena = {0};
    if (name && *name && !(mode & RTLD_NOLOAD) && follower()->execve) {
        if ((follower()->only_watches || follower()->watches_cured) && can_watch(caller))
            call.function = watched_dlopen;
        else if (follower()->recording)
            record_call(&arena, name, mode, caller);
        if (!follower()->only_watches && !is_unrelated(name, mode, caller))
            call.name = prepare(
                &(struct opening){&arena, {&arena, .tries_processor_builds = true}, .name = name, mode},
                caller);
    }
    shim_arena_release(&arena);
    shim_os_leave(state);
    return call;
}

// For python/cudashim: a follower that is loaded late replaces nobody's dlopen, and has to be told of each
// call. Returns the name to open.
FOLLOWER_EXPORT const char *cudashim_before_dlopen(const char *name, int mode, const void *caller);
const char *cudashim_before_dlopen(const char *name, int mode, const void *caller)
{
    return prepare_opening(name, mode, caller).name;
}

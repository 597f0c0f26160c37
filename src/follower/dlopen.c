#include "follower/dlopen.h"

#include "follower/follower.h"
#include "follower/interpose.h"
#include "follower/lifetime.h"
#include "follower/live.h"
#include "follower/loaded.h"
#include "follower/missed.h"
#include "follower/spare.h"
#include "follower/supply.h"
#include "follower/watch.h"
#include "os/linking.h"

#include <dlfcn.h>
#include <stdatomic.h>
#include <string.h>

static bool is_nvidias_name(struct shim_arena *arena, const char *name)
{
    return !strchr(name, '/') && shim_is_nvidias(arena, name);
}

// Most calls are for a library that is loaded, or that needs nothing of NVIDIA's. This look is quick, and
// wrong only by saying no, as it does if it runs out of room.
static bool is_unrelated(const char *name, const void *caller)
{
    struct shim_arena spare = take_spare_memory();
    struct shim_arena arena = spare.room ? spare : (struct shim_arena){0};
    struct shim_machine machine = {&arena, .kept_cache = spare_cache(spare)};
    bool is_related = false;
    if (is_loaded(name)) {
        // Only an earlier choice could have displaced the caller's own copy, and there is never a second
        // driver.
        is_related = has_supplied() && !shim_match("libcuda.so*", name) && is_nvidias_name(&arena, name);
    } else if (!(is_related = is_nvidias_name(&arena, name))) {
        struct live_process live = quick_look_at_process(&machine, caller, name);
        struct walk walk = {&live.view, {LOAD_DLOPEN, name, .caller = live.caller}, .only_looks = true};
        walk_load(&walk);
        is_related = walk.has_cuda;
    }
    is_related |= arena.failed;
    shim_arena_release(&arena);
    return_spare_memory(spare);
    return !is_related;
}

// Returns the name to open. A file that looks fit may still fail to load, and then the rest is decided again.
static const char *cure(struct shim_arena *arena, const char *name, int mode, const void *caller)
{
    struct shim_machine machine = {arena, .tries_processor_builds = true};
    struct shim_strings rejected = {0};
    do {
        struct live_process live = look_at_process(&machine, caller);
        // A stand-in has chosen already.
        if (!live.caller || live.caller->object.is_stand_in)
            return name;
        struct resolution resolution = {
            {&live.view, .load = {LOAD_DLOPEN, name, live.caller, .binds_now = (mode & RTLD_NOW) != 0}},
            .rejected = rejected};
        resolve(&resolution);
        if (resolution.is_past_limit || arena->failed) {
            report_past_limit(name);
            return name;
        }
        const char *supplied = supply(&resolution, mode);
        if (supplied)
            return supplied;
        rejected = resolution.rejected;
    } while (rejected.count < MOST_REJECTED && !arena->failed);
    return name;
}

// Such a library looks in its own dependencies first, and would find the C library's dlopen there.
static void follow_deep_binding(void)
{
    static atomic_bool is_done;
    if (!follower()->is_late && follower()->link_map && !atomic_exchange(&is_done, true))
        interpose(false);
}

struct prepared_call prepare_dlopen(const char *name, int mode, const void *caller)
{
    struct shim_thread_state state = shim_os_enter();
    begin_following();
    struct prepared_call call = {name, find_dlopen()};
    struct shim_arena arena = {0};
    if (name && *name && !(mode & RTLD_NOLOAD) && follower()->execve) {
        if (mode & RTLD_DEEPBIND)
            follow_deep_binding();
        if ((follower()->only_watches || follower()->watches_cured) && can_watch(caller))
            call.function = watched_dlopen;
        else if (follower()->recording)
            record_call(&arena, name, mode, caller);
        if (!follower()->only_watches && !is_unrelated(name, caller))
            call.name = cure(&arena, name, mode, caller);
    }
    shim_arena_release(&arena);
    shim_os_leave(state);
    return call;
}

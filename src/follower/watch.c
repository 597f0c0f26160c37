// `doctor --run` has to learn what came of each dlopen, so here the call must return to us. But dlopen takes
// its caller from the return address, for that caller's run path and $ORIGIN. So it is made to return to a
// mere return instruction in the caller's file, and that returns here. No cure ever does this.
#include "follower/watch.h"

#include "follower/follower.h"
#include "follower/live.h"
#include "follower/record.h"
#include "os/linking.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

enum {
    SMALLEST_PAGE = 4096
};

// In return_through_*.S.
void *call_returning_through(const char *name, int mode, dlopen_function *function, const void *instruction);

#ifdef __aarch64__
// The end of a function: "ldp x29, x30, [sp], #16", perhaps "autiasp", and "ret".
static const void *return_among(const char *code, size_t size)
{
    static const uint32_t plain[] = {0xa8c17bfd, 0xd65f03c0};
    static const uint32_t signed_return[] = {0xa8c17bfd, 0xd50323bf, 0xd65f03c0};
    const char *found = memmem(code, size, plain, sizeof plain);
    found = found ? found : memmem(code, size, signed_return, sizeof signed_return);
    return (uintptr_t)found % sizeof *plain ? NULL : found;
}
#else
static const void *return_among(const char *code, size_t size)
{
    return memchr(code, 0xc3, size);
}
#endif

static const void *return_in_page(const char *code)
{
    return code ? return_among(code, SMALLEST_PAGE - (uintptr_t)code % SMALLEST_PAGE) : NULL;
}

// _fini is empty and has no unwinding table, so a backtrace from a constructor ends cleanly there. NULL if no
// instruction was found.
static const void *return_in_file_of(const void *caller)
{
    Dl_info info;
    struct link_map *map = NULL;
    const char *fini = NULL;
    if (dladdr1(caller, &info, (void **)&map, RTLD_DL_LINKMAP))
        for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag; entry++)
            if (entry->d_tag == DT_FINI)
                fini = (const char *)(map->l_addr + entry->d_un.d_ptr); // NOLINT(performance-no-int-to-ptr)
    const void *instruction = return_in_page(fini);
    return instruction ? instruction : return_in_page(caller);
}

const char *record_call(struct shim_arena *arena, const char *name, int mode, const void *caller)
{
    struct shim_machine machine = {.arena = arena};
    struct live_process live = look_at_process(&machine, caller);
    const struct shim_module *loaded = shim_loaded_as(&live.view.process, name);
    struct walk walk = {&live.view, .process = live.view.process};
    const struct object_file *found = loaded ? NULL : search_as_loader(&walk, live.caller, name).file;
    return record_load(arena, name, live.caller ? live.caller->path : NULL,
                       loaded  ? loaded->path
                       : found ? found->path
                               : NULL,
                       (mode & RTLD_GLOBAL) != 0);
}

bool can_watch(const void *caller)
{
    return return_in_file_of(caller) != NULL;
}

void *watched_dlopen(const char *name, int mode)
{
    const void *caller = __builtin_return_address(0);
    struct shim_arena arena = {0};
    struct shim_thread_state state = shim_os_enter();
    const void *instruction = return_in_file_of(caller);
    const char *call = record_call(&arena, name, mode, caller);
    shim_os_leave(state);
    void *library = call_returning_through(name, mode, find_dlopen(), instruction);
    state = shim_os_enter();
    struct link_map *map = NULL;
    const char *reason = library ? NULL : dlerror();
    if (library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0)
        record_result(&arena, call, map->l_name, NULL);
    else if (reason)
        record_result(&arena, call, NULL, reason);
    shim_arena_release(&arena);
    shim_os_leave(state);
    // The reason can be read only once. A load that fails has run no constructor, so it may fail again.
    return library ? library : call_returning_through(name, mode, find_dlopen(), instruction);
}

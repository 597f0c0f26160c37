// The follower's look at a program, in the fixed memory that it has after vfork.
#include "fuzz.h"

#include "resolve/following.h"

static void try_input(struct shim_arena *arena, const char *data, size_t size)
{
    static _Alignas(16) char memory[1 << 20];
    struct shim_arena fixed = {.free = memory, .room = size % 2 ? sizeof memory : 16 * size, .fixed = true};
    struct shim_machine machine = {.arena = &fixed};
    struct shim_strings envp = {0};
    shim_push(arena, &envp, "LD_LIBRARY_PATH=$ORIGIN/..:");
    struct shim_look look = shim_look_at_program(&machine, file_with(arena, data, size), &envp, NULL);
    assert(look.program || (look.why_not_followed && !look.has_cuda));
    if (look.has_cuda)
        start_may_need_cure(&machine, &look, &envp);
    assert(!fixed.taken);
}

// Nothing in the engine checks an allocation, so each failure must reach the arena's handler.
#include "paper_machine.h"

#include <setjmp.h>
#include <sys/wait.h>
#include <unistd.h>

ENGINE_SUITE(out_of_memory);

enum ending {
    CAME_BACK = 10,
    SOLVED,
    WENT_ON
};

static jmp_buf escape;
static size_t mallocs_until_failure; // 0 for never
static bool malloc_has_failed;

void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size);

void *__wrap_malloc(size_t size)
{
    if (!mallocs_until_failure || --mallocs_until_failure)
        return __real_malloc(size);
    malloc_has_failed = true;
    return NULL;
}

static void come_back(void)
{
    longjmp(escape, 1);
}

static _Noreturn void be_the_child(struct engine *engine, struct shim_arena *memory, size_t failing_malloc)
{
    memory->on_failure = come_back;
    engine->arena = engine->machine.arena = memory;
    mallocs_until_failure = failing_malloc;
    if (setjmp(escape))
        _exit(CAME_BACK);
    bool is_right = solve_groups(engine).items[0]->plan.links.count == 2;
    _exit(is_right && !malloc_has_failed && !memory->failed ? SOLVED : WENT_ON);
}

// In a child, since the jump leaves behind the open file and the scratch arenas of the step that failed.
static int ending_of(struct engine *engine, struct shim_arena memory, size_t failing_malloc)
{
    int status = 0;
    pid_t child = fork();
    if (child == 0)
        be_the_child(engine, &memory, failing_malloc);
    cr_assert_eq(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

static struct engine *engine_with_a_small_problem(void)
{
    LIBRARY("app/" CUBLAS_LT);
    LIBRARY("app/" CUBLAS, .needs = CUBLAS_LT, .runpath = "$ORIGIN", .exports = "cublasCreate");
    process_of(PROGRAM("app/main", .needs = CUBLAS, .imports = "cublasCreate"));
    return new_engine();
}

Test(out_of_memory, the_handler_gets_control_wherever_the_arena_runs_out)
{
    enum {
        SMALLEST_BLOCK = 16
    };
    static _Alignas(SMALLEST_BLOCK) char space[1 << 20];
    struct engine *engine = engine_with_a_small_problem();
    struct shim_arena memory = {.free = space, .fixed = true};
    int ending;
    while ((ending = ending_of(engine, memory, 0)) == CAME_BACK && memory.room < sizeof space)
        memory.room += SMALLEST_BLOCK;
    cr_expect_eq(ending, SOLVED, "ending %d with %zu bytes", ending, memory.room);
    cr_expect_gt(memory.room, 0);
}

// Scratch arenas and the readers of files have memory of their own.
Test(out_of_memory, the_handler_gets_control_wherever_malloc_fails)
{
    struct engine *engine = engine_with_a_small_problem();
    size_t failing = 1;
    int ending;
    while ((ending = ending_of(engine, (struct shim_arena){0}, failing)) == CAME_BACK)
        failing++;
    cr_expect_eq(ending, SOLVED, "ending %d at malloc %zu", ending, failing);
    cr_expect_gt(failing, 1);
}

#include "paper_machine.h"

#include <stdlib.h>

struct workload workload;

void set_up_paper_machine(void)
{
    arena->on_failure = abort;
    make_scratch_directory();
    cr_assert_eq(clearenv(), 0);
    set_variable("CUDA_HOME", "toolkit");
    workload.arena = arena;
    add_process_group(&workload, NULL, NULL);
}

void set_variable(const char *name, const char *path)
{
    cr_assert_eq(setenv(name, scratch_path(path), true), 0);
}

struct process *process_of(const char *program)
{
    struct process *process = describe_process(&workload, workload.groups.items[0], program);
    process->may_open_driver = false;
    return process;
}

void add_module(struct process *process, const char *path, const char *package)
{
    add_opened_file(arena, process, (struct opened_file){path, .package = package});
}

void add_plug_in(struct process *process, const char *path)
{
    add_opened_file(arena, process, (struct opened_file){path, .may_fail = true});
}

void add_link(struct plan *plan, struct link link)
{
    link.origin = "a test";
    shim_push(arena, &plan->links, KEEP(arena, struct link, &link));
}

struct engine *new_engine(void)
{
    struct engine *engine = NEW(arena, struct engine);
    engine_start(engine, &workload, scratch_path("stand-ins"));
    engine->settings.preloads.count = engine->settings.preloads_from_variable;
    engine->machine = (struct shim_machine){workload.arena, .knows_kernel = true, .cache = "",
                                            .defaults_platform = engine->platform, .lib_token = "lib"};
    shim_push(arena, &engine->machine.default_directories, scratch_path("system"));
    return engine;
}

struct prediction *examined_with(const struct process *process, struct conditions conditions)
{
    return examine(new_engine(), process, conditions);
}

struct prediction *examined(const struct process *process)
{
    return examined_with(process, (struct conditions){0});
}

struct solution solved(void)
{
    return solve(new_engine(), &workload.groups.items[0]->processes, CURE_BY_LINKS, NULL);
}

// What a plan becomes on Windows: directories on PATH, and for Python, which ignores PATH, a start-up hook.
#include "apply/environment.h"

#include "base/text.h"
#include "inputs/python.h"

// templates/_cudashim_embedded.py explains the way into a Python that has a ._pth file.
#define EMBEDDED_MODULE "_cudashim_embedded.py"

struct hook_file {
    const char *name, *template;
};
static const struct hook_file usual_hook[] = {{"sitecustomize.py", "sitecustomize.py"}, {0}};
static const struct hook_file embedded_hook[] = {{EMBEDDED_MODULE, EMBEDDED_MODULE},
                                                 {"pyvenv.cfg", "embedded.cfg"},
                                                 {"cudashim.pth", "embedded.pth"},
                                                 {0}};

// With all of the plan's links. NULL if it cannot be made.
static const char *hook_directory(struct environment *environment, const struct hook_file *files)
{
    struct shim_arena *arena = environment->arena;
    struct links links = {0};
    shim_push_all(arena, &links, &environment->solution->plan.links);
    for (; files->name; files++) {
        struct link link = {
            files->name, .target = shim_path(arena, environment->installation->templates, files->template)};
        shim_push(arena, &links, KEEP(arena, struct link, &link));
    }
    return directory_for(environment, &links);
}

static bool is_only_python(const struct workload *workload, const struct python *python)
{
    FOR_EACH (const struct process_group, group, workload->groups)
        if (group->python && !shim_equal(group->python->root, python->root))
            return false;
    return true;
}

static void start_hook_first(struct environment *environment, const struct python *python,
                             const char *directory)
{
    struct shim_arena *arena = environment->arena;
    struct shim_strings *command = environment->engine->workload->command;
    struct shim_strings words = {0};
    // A copy, since the command line is no longer the one that was typed.
    shim_push(arena, &words, shim_copy(arena, command->items[0]));
    shim_push_all(arena, &words, &python->options);
    shim_push(arena, &words, shim_format(arena, "%s\\" EMBEDDED_MODULE, directory));
    shim_push_all(arena, &words, &python->task);
    *command = words;
}

// The variable misleads any other Python, so it is not for a whole shell.
static void reach_embedded(struct environment *environment, const struct python *python, bool is_the_command)
{
    struct shim_arena *arena = environment->arena;
    const struct workload *workload = environment->engine->workload;
    bool by_variable =
        workload->will_run && is_reached_by_variables(python) && is_only_python(workload, python);
    bool by_command = is_the_command && workload->command && python->task.count;
    const char *directory = by_variable || by_command ? hook_directory(environment, embedded_hook) : NULL;
    if (directory && by_variable)
        set_variable(environment, "__PYVENV_LAUNCHER__",
                     shim_format(arena, "%s\\Scripts\\python.exe", directory));
    else if (directory)
        start_hook_first(environment, python, directory);
    else if (!environment->warning)
        environment->warning = shim_format(
            arena, "'%s' keeps this fix from Python's modules; use `cudashim bundle` on its folder",
            shim_os_native_path(arena, python->embedding->file));
}

void apply_plan(struct environment *environment)
{
    struct shim_arena *arena = environment->arena;
    const struct links *all = &environment->solution->plan.links;
    struct links links[PLACE_PRELOAD] = {0};
    if (environment->engine->system != HOST_SYSTEM || !all->count)
        return;
    FOR_EACH (const struct link, link, *all)
        shim_push(arena, &links[link->placement != PLACE_LAST], link);
    const char *first = directory_for(environment, &links[PLACE_FIRST]);
    extend_variable(environment, "PATH", first, directory_for(environment, &links[PLACE_LAST]));
    FOR_EACH (const struct process_group, group, environment->engine->workload->groups) {
        if (group->python && group->python->embedding)
            reach_embedded(environment, group->python, !group_at);
        else if (group->python)
            extend_variable(environment, "PYTHONPATH", hook_directory(environment, usual_hook), NULL);
    }
}

#include "engine/solve.h"

#include "engine/links.h"
#include "engine/verify.h"
#include "os/paths.h"
#include "resolve/following.h"

const char *why_not_followed(struct engine *engine, const struct process *process)
{
    if (process->is_pythons && process->bundle)
        return NULL;
    if (!process->program || !engine->system->has_global_scope || engine->platform != SHIM_HOST_PLATFORM)
        return "it is no program for this machine's Linux";
    const struct shim_object *program = &read_object(engine, process->program)->object;
    if (!starts_privileged(process->program) && shim_is_systems_loader(engine->arena, program->interpreter))
        return NULL;
    const char *follower =
        shim_path(engine->arena, process->bundle ? process->bundle : engine->stand_ins, SHIM_FOLLOWER_FILE);
    return starts_privileged(process->program)
               ? "it is set-uid or has file capabilities"
               : shim_look_at_program(&engine->machine, process->program, &(struct shim_strings){0}, follower)
                     .why_not_followed;
}

static bool starts_as_chosen(const struct prediction *followed, struct prediction *linked)
{
    FOR_EACH (const struct search, chosen, followed->chosen)
        if (chosen->load->kind == ROLE_START && !is_as_chosen(linked, chosen))
            return false;
    return true;
}

// Links are made for the first process alone. Where they do not cure its start, the others get no further
// either.
static void cure_by_run(struct engine *engine, struct solution *solution, const struct overlay *overlay)
{
    struct linking linking =
        plan_links(engine, &(struct predictions){.items = solution->before.items, .count = 1},
                   &(struct predictions){.items = solution->followed.items, .count = 1}, overlay, false);
    bool starts = starts_as_chosen(solution->followed.items[0], linking.linked.items[0]);
    struct conditions linked = {KEEP(engine->arena, struct plan, &linking.plan), .overlay = overlay};
    solution->plan = linking.plan;
    FOR_EACH (struct prediction, followed, solution->followed) {
        struct prediction *after = starts ? followed : examine(engine, followed->process, linked);
        shim_push(engine->arena, &solution->after, after);
        // A bundle's follower is there already.
        if (followed->process->bundle)
            solution->before.items[followed_at] = after;
    }
}

struct solution solve(struct engine *engine, const struct processes *processes, enum cure cure,
                      const struct overlay *overlay)
{
    struct solution solution = {0};
    size_t cured = 0;
    FOR_EACH (const struct process, process, *processes) {
        struct prediction *followed =
            examine(engine, process,
                    (struct conditions){.overlay = overlay, .is_followed = !process->is_other_process});
        shim_push(engine->arena, &solution.followed, followed);
        shim_push(engine->arena, &solution.before,
                  followed->chosen.count ? examine(engine, process, (struct conditions){.overlay = overlay})
                                         : followed);
        cured = process->is_other_process ? cured : process_at + 1;
    }
    if (cure == CURE_BY_RUN && cured && !why_not_followed(engine, processes->items[0])) {
        cure_by_run(engine, &solution, overlay);
    } else {
        struct linking linking = plan_links(
            engine, &solution.before, &(struct predictions){.items = solution.followed.items, .count = cured},
            overlay, !engine->workload->is_followed);
        solution.plan = linking.plan;
        solution.after = linking.linked;
    }
    if (engine->past_limit)
        return (struct solution){.before = solution.before, solution.before, .after = solution.before};
    list_diagnoses(&solution);
    return solution;
}

bool solve_with_newer_driver(struct engine *engine, const struct processes *processes, const char *driver,
                             struct solution *solution)
{
    engine->newer_driver = driver;
    struct solution with = solve(engine, processes, CURE_BY_LINKS, NULL);
    engine->newer_driver = NULL;
    const struct link *link = link_named(&with.plan, shim_driver_file(engine->platform));
    if (!link || read_object(engine, link->target) != read_object(engine, driver))
        return false;
    *solution = with;
    return true;
}

struct solutions solve_groups(struct engine *engine)
{
    struct solutions solutions = {0};
    FOR_EACH (const struct process_group, group, engine->workload->groups) {
        struct solution solution = solve(engine, &group->processes, CURE_BY_RUN, NULL);
        shim_push(engine->arena, &solutions, KEEP(engine->arena, struct solution, &solution));
    }
    return solutions;
}

#include "engine/solve.h"

#include "engine/links.h"
#include "engine/verify.h"
#include "os/paths.h"
#include "resolve/following.h"

const char *why_not_followed(struct engine *engine, const struct launch *launch)
{
    if (launch->is_pythons && launch->bundle)
        return NULL;
    if (!launch->program || !engine->system->has_global_scope || engine->platform != SHIM_HOST_PLATFORM)
        return "it is no program for this machine's Linux";
    const struct shim_object *program = &read_object(engine, launch->program)->object;
    if (!starts_privileged(launch->program) && shim_is_systems_loader(engine->arena, program->interpreter))
        return NULL;
    const char *follower =
        shim_path(engine->arena, launch->bundle ? launch->bundle : engine->stand_ins, SHIM_FOLLOWER_FILE);
    return starts_privileged(launch->program)
               ? "it is set-uid or has file capabilities"
               : shim_look_at_program(&engine->machine, launch->program, &(struct shim_texts){0}, follower)
                     .why_not_followed;
}

static bool starts_as_chosen(const struct prediction *followed, struct prediction *linked)
{
    FOR_EACH (const struct lookup, chosen, followed->chosen)
        if (chosen->opening->kind == OPENING_START && !is_as_chosen(linked, chosen))
            return false;
    return true;
}

// Links are made for the first launch alone. Where they do not cure its start, the others get no further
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
        struct prediction *after = starts ? followed : examine(engine, followed->launch, linked);
        shim_push(engine->arena, &solution->after, after);
        // A bundle's follower is there already.
        if (followed->launch->bundle)
            solution->before.items[followed_at] = after;
    }
}

struct solution solve(struct engine *engine, const struct launches *launches, enum cure cure,
                      const struct overlay *overlay)
{
    struct solution solution = {0};
    size_t cured = 0;
    FOR_EACH (const struct launch, launch, *launches) {
        struct prediction *followed = examine(
            engine, launch, (struct conditions){.overlay = overlay, .is_followed = !launch->is_bystander});
        shim_push(engine->arena, &solution.followed, followed);
        shim_push(engine->arena, &solution.before,
                  followed->chosen.count ? examine(engine, launch, (struct conditions){.overlay = overlay})
                                         : followed);
        cured = launch->is_bystander ? cured : launch_at + 1;
    }
    if (cure == CURE_BY_RUN && !why_not_followed(engine, launches->items[0])) {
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
    list_problems(&solution);
    return solution;
}

bool solve_with_newer_driver(struct engine *engine, const struct launches *launches, const char *driver,
                             struct solution *solution)
{
    engine->newer_driver = driver;
    struct solution with = solve(engine, launches, CURE_BY_LINKS, NULL);
    engine->newer_driver = NULL;
    const struct link *link = link_named(&with.plan, shim_driver_file(engine->platform));
    if (!link || read_object(engine, link->target) != read_object(engine, driver))
        return false;
    *solution = with;
    return true;
}

struct solutions solve_jobs(struct engine *engine)
{
    struct solutions solutions = {0};
    FOR_EACH (const struct job, job, engine->workload->jobs) {
        struct solution solution = solve(engine, &job->launches, CURE_BY_RUN, NULL);
        shim_push(engine->arena, &solutions, KEEP(engine->arena, struct solution, &solution));
    }
    return solutions;
}

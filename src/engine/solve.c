// A link changes $ORIGIN and brings new dependencies, so the plan is amended until it stands still; then it
// is verified, and what does harm is banned. Demands and bans only grow, and there are only so many files.
#include "engine/solver.h"

#include "engine/driver.h"
#include "engine/family.h"
#include "engine/verify.h"
#include "os/paths.h"

// Children inherit the preloads, and must be able to load them without the program's run path.
static const struct launch child_process;

static enum placement on_the_path(enum placement placement)
{
    return placement == PLACE_LAST ? PLACE_LAST : PLACE_FIRST;
}

// The members that the loader would miss or get wrong.
static void add_family(struct solver *solver, struct plan *plan, const struct want *want,
                       const struct link *head)
{
    struct engine *engine = solver->engine;
    const struct family *family = family_of(engine, &want->name, head->target);
    FOR_EACH (const struct shim_module, member, family->members) {
        struct lookup lookup =
            look_for_at_home(want->demands.items[0]->fault->prediction, NULL, member->object.soname);
        struct link link = {lookup.name,  member->path, on_the_path(lookup.to_beat),
                            head->origin, head,         .is_optional = true};
        bool is_reached =
            lookup.file && read_object(engine, lookup.file) == read_object(engine, member->path);
        if (!is_reached && !link_named(plan, link.name) && !is_banned(engine, &solver->bans, &link))
            shim_push(engine->arena, &plan->links, KEEP(engine->arena, struct link, &link));
    }
}

static struct plan *draw_up(struct solver *solver)
{
    struct shim_arena *arena = solver->engine->arena;
    struct plan *plan = NEW(arena, struct plan);
    FOR_EACH (struct want, want, solver->wants) {
        if (want->is_stale)
            choose(solver->engine, want, &solver->bans, solver->overlay);
        if (want->link.target)
            shim_push(arena, &plan->links, KEEP(arena, struct link, &want->link));
    }
    FOR_EACH (const struct want, want, solver->wants)
        if (want->link.target)
            add_family(solver, plan, want, link_named(plan, want->name.file));
    return plan;
}

static bool is_same(const struct link *a, const struct link *b)
{
    return a && b && a->placement == b->placement && shim_equal(a->target, b->target) &&
           a->is_asked_for == b->is_asked_for;
}

// Whether one plan has a link that the other lacks, and that the process would meet.
static bool differs_for(const struct prediction *prediction, const struct plan *one, const struct plan *other)
{
    for (size_t i = 0; one && i < one->links.count; i++) {
        const struct link *link = one->links.items[i];
        if (!is_same(link, link_named(other, link->name)) &&
            (link->placement == PLACE_PRELOAD ||
             map_get(&prediction->searched, name_key(prediction->engine->arena, link->name))))
            return true;
    }
    return false;
}

static void predict_with(struct solver *solver, const struct plan *plan)
{
    struct predictions *after = &solver->solution.after;
    FOR_EACH (const struct prediction, last, *after) {
        const struct plan *old = last->conditions.plan;
        if (differs_for(last, plan, old) || differs_for(last, old, plan))
            after->items[last_at] =
                examine(solver->engine, last->launch, (struct conditions){plan, .overlay = solver->overlay});
    }
    solver->solution.plan = *plan;
}

static bool demand_more(struct solver *solver)
{
    bool grows = false;
    for (int deep = 0; deep < 2 && !grows; deep++)
        FOR_EACH (struct prediction, prediction, solver->solution.after)
            grows |= demand_cures(solver, prediction, deep);
    for (size_t i = 0; !grows && i < solver->solution.after.count; i++)
        grows = obey_own_path(solver, solver->solution.after.items[i]) ||
                demand_newer_driver(solver, solver->solution.after.items[i]);
    return grows;
}

static bool ban(struct solver *solver, const struct link *link)
{
    if (is_banned(solver->engine, &solver->bans, link))
        return false;
    shim_push(solver->engine->arena, &solver->bans.links, link);
    struct want *want = want_named(solver, link->name);
    if (want)
        want->is_stale = true;
    return true;
}

static void undo(struct solver *solver, struct prediction *after, struct harm harm)
{
    const struct fault *shortfall = short_stand_in(after);
    if (shortfall && !refusal_for(&solver->solution, shortfall->name.file))
        shim_push(solver->engine->arena, &solver->solution.refusals, shortfall);
    // What a linked library has lost sight of can be linked too.
    if (harm.lost && !harm.lookup->link && link_behind(harm.lookup) &&
        demand_file(solver, after, harm.lookup, harm.lost->lookup->file))
        return;
    const struct link *culprit = link_behind(harm.lookup);
    bool has_banned = culprit && ban(solver, culprit);
    // Where no one link can be blamed, none is trusted.
    for (size_t i = 0; !has_banned && i < solver->solution.plan.links.count; i++)
        ban(solver, solver->solution.plan.links.items[i]);
}

static bool undo_harm(struct solver *solver)
{
    FOR_EACH (struct prediction, after, solver->solution.after) {
        struct harm harm = solver->solution.plan.links.count
                               ? find_harm(solver->solution.before.items[after_at], after)
                               : (struct harm){0};
        if (harm.lookup) {
            undo(solver, after, harm);
            return true;
        }
    }
    return false;
}

static void note_links_used(struct shim_arena *arena, const struct prediction *prediction, struct map *used)
{
    FOR_EACH (const struct opening, opening, prediction->openings)
        FOR_EACH (const struct lookup, lookup, opening->lookups)
            if (lookup->link)
                map_add(arena, used, name_key(arena, lookup->link->name), lookup);
}

// A link may have been wanted by a library that has since been replaced. No prediction meets it, so none
// changes.
static void drop_unused_links(struct solver *solver)
{
    struct shim_arena *arena = solver->engine->arena;
    struct map used = {0};
    struct plan kept = {0};
    FOR_EACH (const struct prediction, prediction, solver->solution.after)
        if (prediction->conditions.plan)
            note_links_used(arena, prediction, &used);
    FOR_EACH (const struct link, link, solver->solution.plan.links)
        if (map_get(&used, name_key(arena, link->name)) ||
            (link->head && map_get(&used, name_key(arena, link->head->name))))
            shim_push(arena, &kept.links, link);
    solver->solution.plan = kept;
}

static bool would_do_harm(struct solver *solver, const struct link *link)
{
    struct shim_arena *arena = solver->engine->arena;
    struct plan *with = NEW(arena, struct plan);
    shim_push_all(arena, &with->links, &solver->solution.plan.links);
    shim_push(arena, &with->links, link);
    FOR_EACH (const struct prediction, after, solver->solution.after)
        if (map_get(&after->searched, link->name) &&
            find_harm(
                solver->solution.before.items[after_at],
                examine(solver->engine, after->launch, (struct conditions){with, .overlay = solver->overlay}))
                .lookup)
            return true;
    return false;
}

// Two files would be two drivers in one process, even where one is a copy of the other.
static void give_link_name(struct solver *solver, struct prediction *prediction,
                           const struct opening *opening)
{
    struct engine *engine = solver->engine;
    struct loaded *gets = opening->roots.count ? opening->roots.items[0] : NULL;
    if (!gets || !is_the_driver(&gets->name) || gets->is_at_fault ||
        link_named(&solver->solution.plan, DRIVER_LINK_NAME))
        return;
    struct loaded *opener = opening->lookups.count ? opening->lookups.items[0]->needer : prediction->program;
    struct link link = {DRIVER_LINK_NAME, gets->lookup->file, .origin = gets->lookup->origin,
                        .is_optional = true};
    if (gets->module.object.is_stand_in) {
        struct shim_request request = request_in(prediction, opener, &gets->name);
        const struct shim_candidate *real = find_real(engine, &request).chosen;
        link.target = real ? real->module.path : NULL;
    }
    if (!link.target)
        return;
    struct lookup reached = look_for_at_home(prediction, opener, DRIVER_LINK_NAME);
    if (reached.file && (read_object(engine, reached.file)->object.is_stand_in ||
                         read_object(engine, reached.file) == read_object(engine, link.target)))
        return;
    if (!shim_os_is_absolute(link.target))
        link.target = shim_os_real_path(engine->arena, link.target);
    // Preloading answers to the SONAME alone, so it cannot beat a DT_RPATH for this name.
    link.placement = on_the_path(reached.to_beat);
    const struct link *kept = KEEP(engine->arena, struct link, &link);
    if (is_banned(engine, &solver->bans, kept))
        return;
    shim_push(engine->arena, would_do_harm(solver, kept) ? &solver->bans.links : &solver->solution.plan.links,
              kept);
}

static void finish(struct solver *solver, size_t launch_count)
{
    drop_unused_links(solver);
    solver->solution.before.count = solver->solution.after.count = launch_count;
    FOR_EACH (struct prediction, prediction, solver->solution.after)
        FOR_EACH (const struct opening, opening, prediction->openings)
            if (opening->kind == OPENING_GUESS && solver->engine->system->has_link_names)
                give_link_name(solver, prediction, opening);
    list_problems(solver);
}

static struct solver settle(struct engine *engine, const struct predictions *before,
                            const struct overlay *overlay)
{
    struct solver solver = {engine, overlay, .solution.before = *before};
    shim_push_all(engine->arena, &solver.solution.after, before);
    while (!engine->past_limit && (demand_more(&solver) || undo_harm(&solver)))
        predict_with(&solver, draw_up(&solver));
    return solver;
}

// Returns whether any of them would meet the plan.
static bool add_children(struct engine *engine, const struct launch *parent, const struct solver *solver,
                         struct predictions *before)
{
    bool is_met = false;
    FOR_EACH (const char, path, parent->may_start) {
        const struct reading *reading = read_object(engine, path);
        if (reading->defect || !reading->object.interpreter)
            continue;
        struct launch child = {path, .is_bystander = true};
        struct prediction *prediction = examine(engine, KEEP(engine->arena, struct launch, &child),
                                                (struct conditions){.overlay = solver->overlay});
        shim_push(engine->arena, before, prediction);
        is_met |= differs_for(prediction, &solver->solution.plan, NULL);
    }
    return is_met;
}

struct solution solve(struct engine *engine, const struct launches *launches, const struct overlay *overlay)
{
    struct predictions before = {0};
    for (size_t i = 0; i <= launches->count; i++)
        shim_push(engine->arena, &before,
                  examine(engine, i < launches->count ? launches->items[i] : &child_process,
                          (struct conditions){.overlay = overlay}));
    struct solver solver = settle(engine, &before, overlay);
    // What is healthy does not pay for reading the programs that it may start.
    bool concerns_children = false;
    for (size_t i = 0; solver.solution.plan.links.count && i < launches->count; i++)
        concerns_children |= add_children(engine, launches->items[i], &solver, &before);
    if (concerns_children)
        solver = settle(engine, &before, overlay);
    if (engine->past_limit) {
        before.count = launches->count;
        return (struct solution){.before = before, .after = before};
    }
    finish(&solver, launches->count);
    return solver.solution;
}

bool solve_with_newer_driver(struct engine *engine, const struct launches *launches, const char *driver,
                             struct solution *solution)
{
    engine->newer_driver = driver;
    struct solution with = solve(engine, launches, NULL);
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
        struct solution solution = solve(engine, &job->launches, NULL);
        shim_push(engine->arena, &solutions, KEEP(engine->arena, struct solution, &solution));
    }
    return solutions;
}

// What a user should hear of: the faults that were met on the way to a plan, and those that it leaves.
#include "engine/solver.h"

#include "engine/driver.h"
#include "os/paths.h"

static bool is_about_the_same(const struct fault *a, const struct fault *b)
{
    return shim_equal(a->name.file, b->name.file) ||
           (a->need == NEED_SYMBOL && a->name.library == b->name.library);
}

static const struct fault *fault_left(const struct prediction *after, const struct fault *fault)
{
    const struct fault *left = NULL;
    FOR_EACH (const struct fault, other, after->faults)
        if (is_about_the_same(fault, other) &&
            (!left || (is_hollow(left) && !is_hollow(other)) || (left->is_excusable && !other->is_excusable)))
            left = other;
    return left;
}

static bool starts(const struct prediction *after, const struct fault *fault)
{
    FOR_EACH (const struct opening, opening, after->openings)
        if ((!opening_at || shim_equal(opening->key, fault->opening->key)) && !opening->loads)
            return false;
    return true;
}

// Where several versions could be meant, the user has to choose, and the newest is shown.
static const struct shim_candidate *example_for(const struct fault *fault)
{
    struct engine *engine = fault->prediction->engine;
    struct shim_request request = request_in(fault->prediction, fault->needer, &fault->name);
    const struct shim_candidate *real = find_real(engine, &request).chosen;
    return real && !first_lacking(engine, read_object(engine, real->module.path), &fault->gap->symbols)
               ? real
               : NULL;
}

static bool is_in(const struct prediction *prediction, const struct loaded *object)
{
    return !object || map_get(&prediction->by_file, object->reading->identity);
}

// A link that another launch asked for may take the place of a sound file, and of all that this one lacked.
static const struct link *link_that_replaces(const struct prediction *after, const struct loaded *object)
{
    if (is_in(after, object) || object->nearest_fault)
        return NULL;
    return link_named(after->conditions.plan, object->lookup->name);
}

const struct fault *refusal_for(const struct solution *solution, const char *name)
{
    FOR_EACH (const struct fault, refusal, solution->refusals)
        if (shim_equal_any_case(refusal->name.file, name) && !link_named(&solution->plan, name))
            return refusal;
    return NULL;
}

const char *shortfall_text(struct shim_arena *arena, const char *name, const char *symbol,
                           const char *importer)
{
    return shim_format(arena, "the stand-in for %s was left out, since it lacks %s, which '%s' imports", name,
                       symbol, shim_os_native_path(arena, importer));
}

static void add_refused_stand_in(struct shim_arena *arena, struct problem *problem,
                                 const struct fault *refusal)
{
    struct shim_candidates candidates = {0};
    struct shim_candidate *stand_in = KEEP(arena, struct shim_candidate, refusal->gets);
    stand_in->reason = shim_format(arena, "it lacks %s, which %s imports", refusal->gap->symbols.items[0],
                                   shim_base_name(refusal->needer->home->path));
    shim_push(arena, &candidates, stand_in);
    shim_push_all(arena, &candidates, &problem->candidates);
    problem->candidates = candidates;
}

static void add_problem(struct solver *solver, const struct prediction *after, const struct fault *fault)
{
    struct shim_arena *arena = solver->engine->arena;
    const struct demand *demand = demand_of(want_named(solver, fault->name.file), after->launch);
    const struct fault *left = fault_left(after, fault);
    const struct link *link = link_named(&solver->solution.plan, fault->name.file);
    struct problem problem = {fault, .obstacle = first_serious_fault(after),
                              .mixes_majors = majors_in(after).count > 1, .starts = starts(after, fault)};
    if (demand) {
        problem.fits = demand->fits;
        problem.candidates = demand->candidates;
    } else if (fault->need == NEED_SYMBOL) {
        problem.fits = example_for(fault);
    }
    const struct fault *refusal = refusal_for(&solver->solution, fault->name.file);
    // A later cudashim may have a function of NVIDIA's, but will never have an ordinal.
    if (refusal && refusal->prediction->launch == after->launch && !fault->is_excusable && !fault->gets &&
        shim_symbol_owner(refusal->gap->symbols.items[0]))
        problem.fault = refusal;
    else if (refusal)
        add_refused_stand_in(arena, &problem, refusal);
    if (!left || (is_hollow(left) && left->lookup->link))
        problem.cure = link ? link : link_that_replaces(after, fault->needer);
    // One link serves all, so it need not lead to this launch's first choice.
    if (link && problem.cure && !link->to_stand_in &&
        !(problem.fits && shim_equal(problem.fits->module.path, link->target))) {
        struct shim_candidate linked = {
            {link->target, .object = read_object(solver->engine, link->target)->object},
            link->origin,
            .reason = "fit",
            .version = ""};
        problem.fits = KEEP(arena, struct shim_candidate, &linked);
    }
    shim_push(arena, &solver->solution.problems, KEEP(arena, struct problem, &problem));
}

// A fault that shows only once a library is linked counts if that library would meet it anywhere.
static bool is_users_concern(const struct prediction *after, const struct fault *fault)
{
    if (!shim_holds(&fault->prediction->faults, fault))
        return false;
    if (!fault->prediction->conditions.plan)
        return is_in(after, fault->needer) || link_that_replaces(after, fault->needer);
    if (!is_in(after, fault->needer))
        return false;
    bool is_part_at_home = fault->opening->expected && fault->need == NEED_BY_NAME;
    return !is_part_at_home && !lost_neighbour(fault);
}

// Another launch may have asked for the link before this one got far enough to miss it.
static void add_if_served_unasked(struct solver *solver, struct prediction *after,
                                  const struct opening *opening, const struct lookup *lookup,
                                  struct map *told)
{
    struct shim_arena *arena = solver->engine->arena;
    const struct want *want =
        lookup->link && lookup->need == NEED_DEPENDENCY ? want_named(solver, lookup->name) : NULL;
    if (!want || !want->name.library || lookup->link->placement == PLACE_PRELOAD ||
        lookup->link->to_stand_in || opening->kind == OPENING_GUESS || opening->kind == OPENING_PART ||
        demand_of(want, after->launch) || fault_left(after, &(struct fault){.name = want->name}))
        return;
    struct lookup at_home = look_for_at_home(after, lookup->needer, lookup->name);
    struct fault fault = {after,      opening,        NEED_DEPENDENCY,
                          want->name, lookup->needer, .lookup = KEEP(arena, struct lookup, &at_home)};
    if (!at_home.file && map_add(arena, told, want->name.file, want))
        add_problem(solver, after, KEEP(arena, struct fault, &fault));
}

static void list_for(struct solver *solver, struct prediction *after)
{
    struct shim_arena *arena = solver->engine->arena;
    struct map told = {0};
    FOR_EACH (const struct want, want, solver->wants) {
        const struct demand *demand = demand_of(want, after->launch);
        if (!demand || !is_users_concern(after, demand->fault))
            continue;
        const struct fault *left = fault_left(after, demand->fault);
        // The best that could be linked falls short, and that is the deeper trouble.
        bool is_outdone = left && left->gap && left->lookup && left->lookup->link && !demand->fits;
        if (!left && demand->fault->lookup && demand->fault->lookup->link)
            continue;
        add_problem(solver, after, is_outdone ? left : demand->fault);
        map_add(arena, &told, want->name.file, want);
    }
    FOR_EACH (const struct opening, opening, after->openings)
        FOR_EACH (const struct lookup, lookup, opening->lookups)
            add_if_served_unasked(solver, after, opening, lookup, &told);
    FOR_EACH (const struct fault, fault, after->faults)
        if (fault == fault_left(after, fault) && map_add(arena, &told, fault->name.file, fault))
            add_problem(solver, after, fault);
}

void list_problems(struct solver *solver)
{
    FOR_EACH (struct prediction, after, solver->solution.after)
        if (!after->launch->is_bystander)
            list_for(solver, after);
}

// A host that adds one of its folders to the path for a plug-in may well add the one that has the library.
static bool may_be_found_by_host(const struct problem *problem)
{
    const struct fault *fault = problem->fault;
    const struct map *companions = fault->prediction->launch->companions;
    if (fault->gets || fault->opening->kind != OPENING_PLUG_IN || fault->opening->package || !companions ||
        !map_get(companions, name_key(fault->prediction->engine->arena, fault->name.file)))
        return false;
    FOR_EACH (const struct lookup, lookup, fault->opening->lookups)
        if (lookup->is_presumed)
            return true;
    return false;
}

bool is_serious(const struct problem *problem)
{
    const struct fault *fault = problem->fault;
    if (fault->is_knock_on || may_be_found_by_host(problem))
        return false;
    // A driver that is there and out of reach is no answer, and neither is a library that only lacks a link.
    bool is_in_reach =
        problem->fits || (problem->cure && (fault->need == NEED_SYMBOL ||
                                            (fault->opening->is_delayed && is_fully_replaced(&fault->name))));
    bool is_guess =
        fault->opening->is_speculative ||
        (fault->need == NEED_BY_NAME && !is_the_driver(&fault->name) && !fault->opening->is_observed);
    bool may_work = fault->is_self_served || (fault->lookup && fault->lookup->depends_on_order);
    return !fault->is_excusable || (fault->name.library && is_in_reach && !is_guess && !may_work);
}

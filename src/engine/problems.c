// What a user should hear of: the faults that were met on the way to a plan, and those that it leaves.
#include "engine/solve.h"

#include "engine/driver.h"
#include "engine/links.h"
#include "os/paths.h"

static bool is_about_the_same(const struct fault *a, const struct fault *b)
{
    return shim_equal(a->name.file, b->name.file) ||
           (a->need == NEED_SYMBOL && a->name.library == b->name.library);
}

// One that cannot be excused goes ahead of one that is known to happen, and that ahead of a guess.
static int weight_of(const struct fault *fault)
{
    return fault->is_excusable ? fault->opening->is_observed : 2;
}

// The weightiest that is about the same library, or NULL.
static const struct fault *fault_left(const struct prediction *after, const struct fault *fault)
{
    const struct fault *left = NULL;
    FOR_EACH (const struct fault, other, after->faults)
        if (is_about_the_same(fault, other) &&
            (!left || (is_hollow(left) && !is_hollow(other)) || weight_of(other) > weight_of(left)))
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

// The decision on the fault's library, or NULL. One that has chosen a file goes first, then one that has
// refused a stand-in.
static const struct lookup *decision_on(const struct prediction *followed, const struct fault *fault)
{
    const struct lookup *decision = NULL;
    FOR_EACH (const struct opening, opening, followed->openings)
        FOR_EACH (const struct lookup, lookup, opening->lookups)
            if (lookup->choice &&
                !(decision && (decision->without || (decision->choice->lacking && !lookup->without))) &&
                (shim_equal_any_case(lookup->name, fault->name.file) ||
                 (fault->need == NEED_SYMBOL && lookup->choice->request.name.library == fault->name.library)))
                decision = lookup;
    return decision;
}

const char *refusal_text(struct shim_arena *arena, const struct choice *refusal)
{
    return shim_format(arena, "the stand-in for %s was left out, since it lacks %s, which '%s' imports",
                       refusal->name, refusal->lacking, shim_os_native_path(arena, refusal->importer->path));
}

// The finder's own account, for a name that nothing was chosen for. Where several versions of an unlinked
// library could be meant, the user has to choose, and the newest is shown.
static void ask_finder(struct problem *problem)
{
    const struct fault *fault = problem->fault;
    struct engine *engine = fault->prediction->engine;
    struct shim_request request = request_in(fault->prediction, fault->needer, &fault->name);
    struct shim_outcome outcome = find_real(engine, &request);
    if (fault->need != NEED_SYMBOL)
        problem->candidates = outcome.candidates;
    else if (outcome.chosen &&
             !first_lacking(engine, read_object(engine, outcome.chosen->module.path), &fault->gap->symbols))
        problem->fits = outcome.chosen;
}

// A later cudashim may have a function of NVIDIA's, but will never have an ordinal.
static void add_refusal(struct problem *problem, const struct choice *refusal)
{
    struct fault fault = *problem->fault;
    struct engine *engine = fault.prediction->engine;
    struct shim_arena *arena = engine->arena;
    struct shim_candidate *stand_in =
        shim_judge(&engine->machine, &refusal->request, stand_in_for(engine, &fault.name), "stand-in");
    problem->refusal = refusal;
    if (!fault.is_excusable && !fault.gets && shim_symbol_owner(refusal->lacking)) {
        struct loaded *importer =
            map_get(&fault.prediction->by_file, identity_of(arena, &refusal->importer->object.file));
        struct gap gap = {importer ? importer : fault.needer, .library = fault.name.library};
        shim_push(arena, &gap.symbols, refusal->lacking);
        fault.needer = gap.importer;
        fault.gets = stand_in;
        fault.gap = KEEP(arena, struct gap, &gap);
        problem->fault = KEEP(arena, struct fault, &fault);
        return;
    }
    struct shim_candidates candidates = {0};
    stand_in->reason = shim_format(arena, "it lacks %s, which %s imports", refusal->lacking,
                                   shim_base_name(refusal->importer->path));
    shim_push(arena, &candidates, stand_in);
    shim_push_all(arena, &candidates, &problem->candidates);
    problem->candidates = candidates;
}

// The three predictions of one launch.
struct listing {
    struct solution *solution;
    struct prediction *before, *followed, *after;
    struct map told;
};

static const struct fault *with_name(const struct fault *fault, const struct shim_name *name)
{
    struct fault *named = KEEP(fault->prediction->engine->arena, struct fault, fault);
    named->name = *name;
    return named;
}

static void add_problem(struct listing *listing, const struct fault *fault)
{
    struct shim_arena *arena = listing->after->engine->arena;
    const struct lookup *decision = decision_on(listing->followed, fault);
    const struct lookup *chosen = decision && decision->without ? decision : NULL;
    const struct fault *left = fault_left(listing->after, fault);
    if (chosen && fault->need == NEED_SYMBOL)
        fault = with_name(fault, &chosen->choice->request.name);
    if (!map_add(arena, &listing->told, name_key(arena, fault->name.file), fault))
        return;
    struct problem problem = {fault, .obstacle = first_serious_fault(listing->after),
                              .mixes_majors = majors_in(listing->after).count > 1,
                              .starts = starts(listing->after, fault)};
    const struct shim_candidate *copy = chosen ? chosen->choice->candidate : NULL;
    problem.fits = copy && copy->verdict == SHIM_FIT && !copy->module.object.is_stand_in &&
                           (fault->name.library || misses_outsider(fault))
                       ? copy
                       : NULL;
    bool is_supplied = left && left->lookup && (left->lookup->link || left->lookup->without);
    // The best that could be found falls short, and that is the deeper trouble.
    if (is_supplied && left->gap && !problem.fits)
        problem.fault = left;
    if (!left || (is_hollow(left) && is_supplied)) {
        const struct link *link = link_named(listing->after->conditions.plan, fault->name.file);
        struct link own = chosen ? link_for(listing->followed, chosen) : (struct link){0};
        problem.cure = link || !chosen ? link : KEEP(arena, struct link, &own);
    }
    if (!problem.fits && fault->name.library)
        ask_finder(&problem);
    if (decision && decision->choice->lacking && !chosen &&
        stand_in_for(listing->after->engine, &fault->name))
        add_refusal(&problem, decision->choice);
    shim_push(arena, &listing->solution->problems, KEEP(arena, struct problem, &problem));
}

// What a replaced file lacks is of no concern, nor is a failure that only follows from one which is cured.
static bool is_users_concern(const struct listing *listing, const struct fault *fault)
{
    if (fault->needer && !map_get(&listing->followed->by_file, fault->needer->reading->identity))
        return false;
    const struct lookup *decision = decision_on(listing->followed, fault);
    return weight_of(fault) >= weight_of(fault_left(listing->before, fault)) &&
           ((decision && decision->without) ||
            (fault->name.library &&
             (fault_left(listing->after, fault) || (fault->lookup && fault->lookup->depends_on_order))));
}

// A fault may show only once another library has been chosen, or only with the cure.
static void list_for(struct listing *listing)
{
    FOR_EACH (const struct fault, fault, listing->before->faults)
        if (is_users_concern(listing, fault))
            add_problem(listing, fault);
    for (size_t i = 0; listing->before != listing->followed && i < listing->followed->chosen.count; i++) {
        const struct fault *averted = fault_averted_by(listing->followed, listing->followed->chosen.items[i]);
        if (averted)
            add_problem(listing, averted);
    }
    FOR_EACH (const struct fault, fault, listing->after->faults)
        if (fault == fault_left(listing->after, fault))
            add_problem(listing, fault);
}

void list_problems(struct solution *solution)
{
    FOR_EACH (struct prediction, after, solution->after)
        if (!after->launch->is_bystander)
            list_for(&(struct listing){solution, solution->before.items[after_at],
                                       solution->followed.items[after_at], .after = after});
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
    bool is_guess = fault->opening->is_speculative ||
                    ((fault->need == NEED_BY_NAME || fault->opening->kind == OPENING_GUESS) &&
                     !is_the_driver(&fault->name) && !fault->opening->is_observed);
    bool may_work = fault->is_self_served || (fault->lookup && fault->lookup->depends_on_order);
    return !fault->is_excusable || (fault->name.library && is_in_reach && !is_guess && !may_work);
}

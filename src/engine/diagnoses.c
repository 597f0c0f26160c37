// What a user should hear of: the failures that were met on the way to a plan, and those that it leaves.
#include "engine/solve.h"

#include "engine/driver.h"
#include "engine/links.h"
#include "os/paths.h"

static bool is_about_the_same(const struct failure *a, const struct failure *b)
{
    return shim_equal(a->name.file, b->name.file) ||
           (a->need == NEED_SYMBOL && a->name.library == b->name.library);
}

// One that cannot be excused goes ahead of one that is known to happen, and that ahead of a guess.
static int weight_of(const struct failure *failure)
{
    return failure->is_optional ? failure->load->is_observed : 2;
}

// The weightiest that is about the same library, or NULL.
static const struct failure *failure_left(const struct prediction *after, const struct failure *failure)
{
    const struct failure *left = NULL;
    FOR_EACH (const struct failure, other, after->failures)
        if (is_about_the_same(failure, other) &&
            (!left || (is_empty_stand_in_only(left) && !is_empty_stand_in_only(other)) ||
             weight_of(other) > weight_of(left)))
            left = other;
    return left;
}

static bool starts(const struct prediction *after, const struct failure *failure)
{
    FOR_EACH (const struct load, load, after->loads)
        if ((!load_at || shim_equal(load->key, failure->load->key)) && !load->succeeds)
            return false;
    return true;
}

// The decision on the failure's library, or NULL. One that has chosen a file goes first, then one that has
// refused a stand-in.
static const struct search *decision_on(const struct prediction *followed, const struct failure *failure)
{
    const struct search *decision = NULL;
    FOR_EACH (const struct load, load, followed->loads)
        FOR_EACH (const struct search, search, load->searches)
            if (search->choice &&
                !(decision && (decision->without || (decision->choice->lacking && !search->without))) &&
                (shim_equal_any_case(search->name, failure->name.file) ||
                 (failure->need == NEED_SYMBOL &&
                  search->choice->request.name.library == failure->name.library)))
                decision = search;
    return decision;
}

const char *refusal_text(struct shim_arena *arena, const struct choice *refusal)
{
    return shim_format(arena, "the stand-in for %s was left out, since it lacks %s, which '%s' imports",
                       refusal->name, refusal->lacking, shim_os_native_path(arena, refusal->importer->path));
}

// The finder's own account, for a name that nothing was chosen for. Where several versions of an unlinked
// library could be meant, the user has to choose, and the newest is shown.
static void ask_finder(struct diagnosis *diagnosis)
{
    const struct failure *failure = diagnosis->failure;
    struct engine *engine = failure->prediction->engine;
    struct shim_request request = request_in(failure->prediction, failure->needer, &failure->name);
    struct shim_outcome outcome = find_real(engine, &request);
    if (failure->need != NEED_SYMBOL)
        diagnosis->candidates = outcome.candidates;
    else if (outcome.chosen && !first_lacking(engine, read_object(engine, outcome.chosen->module.path),
                                              &failure->missing->symbols))
        diagnosis->fits = outcome.chosen;
}

// A later cudashim may have a function of NVIDIA's, but will never have an ordinal.
static void add_refusal(struct diagnosis *diagnosis, const struct choice *refusal)
{
    struct failure failure = *diagnosis->failure;
    struct engine *engine = failure.prediction->engine;
    struct shim_arena *arena = engine->arena;
    struct shim_candidate *stand_in =
        shim_judge(&engine->machine, &refusal->request, stand_in_for(engine, &failure.name), "stand-in");
    diagnosis->refusal = refusal;
    if (!failure.is_optional && !failure.gets && shim_symbol_owner(refusal->lacking)) {
        struct loaded *importer =
            map_get(&failure.prediction->by_file, identity_of(arena, &refusal->importer->object.file));
        struct missing_symbols missing = {importer ? importer : failure.needer,
                                          .library = failure.name.library};
        shim_push(arena, &missing.symbols, refusal->lacking);
        failure.needer = missing.importer;
        failure.gets = stand_in;
        failure.missing = KEEP(arena, struct missing_symbols, &missing);
        diagnosis->failure = KEEP(arena, struct failure, &failure);
        return;
    }
    struct shim_candidates candidates = {0};
    stand_in->reason = shim_format(arena, "it lacks %s, which %s imports", refusal->lacking,
                                   shim_base_name(refusal->importer->path));
    shim_push(arena, &candidates, stand_in);
    shim_push_all(arena, &candidates, &diagnosis->candidates);
    diagnosis->candidates = candidates;
}

// The three predictions of one process.
struct listing {
    struct solution *solution;
    struct prediction *before, *followed, *after;
    struct map told;
};

static const struct failure *with_name(const struct failure *failure, const struct shim_name *name)
{
    struct failure *named = KEEP(failure->prediction->engine->arena, struct failure, failure);
    named->name = *name;
    return named;
}

static void add_diagnosis(struct listing *listing, const struct failure *failure)
{
    struct shim_arena *arena = listing->after->engine->arena;
    const struct search *decision = decision_on(listing->followed, failure);
    const struct search *chosen = decision && decision->without ? decision : NULL;
    const struct failure *left = failure_left(listing->after, failure);
    if (chosen && failure->need == NEED_SYMBOL)
        failure = with_name(failure, &chosen->choice->request.name);
    if (!map_add(arena, &listing->told, name_key(arena, failure->name.file), failure))
        return;
    struct diagnosis diagnosis = {failure, .obstacle = first_serious_failure(listing->after),
                                  .mixes_majors = majors_in(listing->after).count > 1,
                                  .starts = starts(listing->after, failure)};
    const struct shim_candidate *copy = chosen ? chosen->choice->candidate : NULL;
    diagnosis.fits = copy && copy->verdict == SHIM_FIT && !copy->module.object.is_stand_in &&
                             (failure->name.library || misses_outsider(failure))
                         ? copy
                         : NULL;
    bool is_supplied = left && left->search && (left->search->link || left->search->without);
    // The best that could be found falls short, and that is the deeper trouble.
    if (is_supplied && left->missing && !diagnosis.fits)
        diagnosis.failure = left;
    if (!left || (is_empty_stand_in_only(left) && is_supplied)) {
        const struct link *link = link_named(listing->after->conditions.plan, failure->name.file);
        struct link own = chosen ? link_for(listing->followed, chosen) : (struct link){0};
        diagnosis.cure = link || !chosen ? link : KEEP(arena, struct link, &own);
    }
    if (!diagnosis.fits && failure->name.library)
        ask_finder(&diagnosis);
    if (decision && decision->choice->lacking && !chosen &&
        stand_in_for(listing->after->engine, &failure->name))
        add_refusal(&diagnosis, decision->choice);
    shim_push(arena, &listing->solution->diagnoses, KEEP(arena, struct diagnosis, &diagnosis));
}

// What a replaced file lacks is of no concern, nor is a failure that only follows from one which is cured.
static bool is_users_concern(const struct listing *listing, const struct failure *failure)
{
    if (failure->needer && !map_get(&listing->followed->by_file, failure->needer->reading->identity))
        return false;
    const struct search *decision = decision_on(listing->followed, failure);
    return weight_of(failure) >= weight_of(failure_left(listing->before, failure)) &&
           ((decision && decision->without) ||
            (failure->name.library && (failure_left(listing->after, failure) ||
                                       (failure->search && failure->search->depends_on_order))));
}

// A failure may show only once another library has been chosen, or only with the cure.
static void list_for(struct listing *listing)
{
    FOR_EACH (const struct failure, failure, listing->before->failures)
        if (is_users_concern(listing, failure))
            add_diagnosis(listing, failure);
    for (size_t i = 0; listing->before != listing->followed && i < listing->followed->chosen.count; i++) {
        const struct failure *averted =
            failure_averted_by(listing->followed, listing->followed->chosen.items[i]);
        if (averted)
            add_diagnosis(listing, averted);
    }
    FOR_EACH (const struct failure, failure, listing->after->failures)
        if (failure == failure_left(listing->after, failure))
            add_diagnosis(listing, failure);
}

void list_diagnoses(struct solution *solution)
{
    FOR_EACH (struct prediction, after, solution->after)
        if (!after->process->is_other_process)
            list_for(&(struct listing){solution, solution->before.items[after_at],
                                       solution->followed.items[after_at], .after = after});
}

// A host that adds one of its folders to the path for a plug-in may well add the one that has the library.
static bool may_be_found_by_host(const struct diagnosis *diagnosis)
{
    const struct failure *failure = diagnosis->failure;
    const struct map *companions = failure->prediction->process->companions;
    if (failure->gets || failure->load->kind != ROLE_PLUG_IN || failure->load->package || !companions ||
        !map_get(companions, name_key(failure->prediction->engine->arena, failure->name.file)))
        return false;
    FOR_EACH (const struct search, search, failure->load->searches)
        if (search->is_presumed)
            return true;
    return false;
}

bool is_serious(const struct diagnosis *diagnosis)
{
    const struct failure *failure = diagnosis->failure;
    if (failure->is_knock_on || may_be_found_by_host(diagnosis))
        return false;
    // A driver that is there and out of reach is no answer, and neither is a library that only lacks a link.
    bool is_in_reach =
        diagnosis->fits ||
        (diagnosis->cure &&
         (failure->need == NEED_SYMBOL || (failure->load->is_delayed && is_fully_replaced(&failure->name))));
    bool is_guess = failure->load->necessity == NECESSITY_GUESSED ||
                    ((failure->need == NEED_BY_NAME || failure->load->kind == ROLE_BY_NAME) &&
                     !is_the_driver(&failure->name) && !failure->load->is_observed);
    bool may_work = failure->is_self_served || (failure->search && failure->search->depends_on_order);
    return !failure->is_optional || (failure->name.library && is_in_reach && !is_guess && !may_work);
}

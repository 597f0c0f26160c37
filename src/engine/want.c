#include "engine/want.h"

#include "engine/driver.h"
#include "os/paths.h"

// From worst to best. A copy that lacks some name is better than none, since that may never be called.
enum service {
    SERVES_NOT,
    SERVES_PARTLY,
    SERVES
};

struct choice {
    struct engine *engine;
    struct want *want;
    const struct bans *bans;
    const struct overlay *overlay;
    size_t served, partly_served; // by the want's link so far
};

bool is_banned(struct engine *engine, const struct bans *bans, const struct link *link)
{
    FOR_EACH (const struct link, banned, bans->links)
        if (shim_equal(banned->name, link->name) && banned->placement <= link->placement &&
            read_object(engine, banned->target) == read_object(engine, link->target))
            return true;
    return false;
}

static bool is_defined_by_another(struct engine *engine, const struct demand *demand, const char *symbol)
{
    FOR_EACH (const struct opening, opening, demand->fault->prediction->openings)
        FOR_EACH (const struct loaded, object, opening->objects)
            if (object->name.library != demand->request.name.library &&
                shim_listed_in_order(exports_of(engine, object->reading), symbol))
                return true;
    return false;
}

static bool has_symbols(struct engine *engine, const struct demand *demand, const char *path)
{
    // The driver is never chosen by its exports. Where they are the trouble, the chosen one must not share
    // it.
    bool is_real_driver =
        comes_with_driver(&demand->request.name) && !read_object(engine, path)->object.is_stand_in;
    if (!demand->request.symbols.count || (is_real_driver && !demand->fault->gap))
        return true;
    const struct shim_texts *exports = exports_of(engine, read_object(engine, path));
    FOR_EACH (const char, symbol, demand->request.symbols)
        if (!shim_listed_in_order(exports, symbol) && !is_defined_by_another(engine, demand, symbol))
            return false;
    return true;
}

// A real library that loads, if only to report its own error, is not hidden behind a stand-in.
static bool would_take_stand_in(const struct demand *demand)
{
    const struct shim_candidate *gets = demand->fault->gets;
    return demand->takes_stand_in && (!gets || gets->verdict == SHIM_DEFECTIVE ||
                                      gets->verdict == SHIM_STUB || gets->verdict == SHIM_LACKS_NAMES);
}

static enum service service_of(struct engine *engine, const struct demand *demand,
                               const struct shim_candidate *candidate)
{
    const char *path = candidate->module.path;
    const struct shim_candidate *gets = demand->fault->gets;
    if (!demand->request.name.library)
        return shim_equal(path, demand->preferred) ? SERVES : SERVES_NOT;
    if (gets && !demand->fault->lookup->link &&
        shim_same_file(&gets->module.object.file, &candidate->module.object.file))
        return SERVES_NOT;
    const struct shim_candidate *verdict =
        candidate->verdict == SHIM_FAILED ? NULL : judge(engine, &demand->request, path);
    if (verdict && verdict->verdict == SHIM_OTHER_RELEASE && demand->has_nothing)
        return SERVES_PARTLY;
    if (!verdict ||
        (verdict->verdict != SHIM_FIT && !(verdict->verdict == SHIM_STAND_IN && would_take_stand_in(demand))))
        return SERVES_NOT;
    return has_symbols(engine, demand, path) ? SERVES : demand->has_nothing ? SERVES_PARTLY : SERVES_NOT;
}

// Whether an empty stand-in would be for one program's start alone.
static bool is_for_start(const struct demand *demand)
{
    const struct fault *fault = demand->fault;
    return demand->launch->program && fault->opening->kind == OPENING_START &&
           !fault->prediction->engine->is_gpu_optional && !is_fully_replaced(&demand->request.name);
}

// Whether it only puts off the end that the loader would have made of the program. A stub would have loaded.
static bool puts_off_failure(const struct demand *demand)
{
    return is_for_start(demand) && !(demand->fault->gets && demand->fault->gets->verdict == SHIM_STUB);
}

// Makes the file the want's link if it serves more demands than the best so far. True if it serves them all.
static bool weigh(struct choice *choice, const struct shim_candidate *candidate)
{
    struct engine *engine = choice->engine;
    struct want *want = choice->want;
    const char *path = candidate->module.path;
    struct link link = {want->name.file,
                        shim_os_is_absolute(path) ? path : shim_os_real_path(engine->arena, path),
                        .origin = candidate->origin,
                        .to_stand_in = candidate->module.object.is_stand_in,
                        .is_optional = true,
                        .for_symbols = want->for_symbols,
                        .is_asked_for = want->is_asked_for};
    size_t counts[SERVES + 1] = {0};
    FOR_EACH (struct demand, demand, want->demands) {
        enum service service = service_of(engine, demand, candidate);
        if (service == SERVES && !link.to_stand_in && !demand->fits)
            demand->fits = candidate;
        struct link placed = link;
        placed.placement = demand->to_beat > link.placement ? demand->to_beat : link.placement;
        placed.is_for_start |= link.to_stand_in && is_for_start(demand);
        placed.is_required |= link.to_stand_in && puts_off_failure(demand);
        placed.is_optional &= demand->fault->need == NEED_BY_NAME;
        if (service == SERVES_NOT || is_banned(engine, choice->bans, &placed) ||
            (placed.placement == PLACE_PRELOAD && !engine->system->has_global_scope))
            continue;
        link = placed;
        counts[service]++;
    }
    if (counts[SERVES] > choice->served ||
        (counts[SERVES] == choice->served && counts[SERVES_PARTLY] > choice->partly_served)) {
        want->link = link;
        choice->served = counts[SERVES];
        choice->partly_served = counts[SERVES_PARTLY];
    }
    return choice->served == want->demands.count;
}

static bool weigh_file(struct choice *choice, const char *path, const char *origin)
{
    struct engine *engine = choice->engine;
    const struct reading *reading = path ? read_object(engine, path) : NULL;
    if (!reading || reading->defect)
        return false;
    struct shim_candidate file = {{path, .object = reading->object}, origin, .reason = "fit", .version = ""};
    return weigh(choice, KEEP(engine->arena, struct shim_candidate, &file));
}

// What an earlier bundle left is about to be taken away, and comes last.
static bool weigh_found(struct shim_candidate *candidate, void *context)
{
    struct choice *choice = context;
    struct shim_arena *arena = choice->engine->arena;
    const char *path = candidate->module.path;
    if (!overlaid(arena, choice->overlay, path))
        return weigh(choice, candidate);
    // The finder meets each file once, and without the link it would have met the one beside it.
    const char *real = shim_os_real_path(arena, path);
    return !overlaid(arena, choice->overlay, real) &&
           shim_equal(shim_directory_of(arena, real),
                      shim_os_real_path(arena, shim_directory_of(arena, path))) &&
           weigh_file(choice, real, candidate->origin);
}

static bool weigh_search(struct choice *choice, struct demand *demand)
{
    struct engine *engine = choice->engine;
    if (!demand->is_searched && !is_the_driver(&demand->request.name)) {
        struct shim_outcome outcome = shim_search(&engine->machine, &demand->request, weigh_found, choice);
        demand->candidates = outcome.candidates;
        demand->is_searched = !outcome.chosen;
        return outcome.chosen != NULL;
    }
    if (!demand->is_searched)
        demand->candidates = find_real(engine, &demand->request).candidates;
    FOR_EACH (struct shim_candidate, candidate, demand->candidates)
        if (candidate->verdict <= SHIM_LACKS_NAMES && weigh_found(candidate, choice))
            return true;
    return false;
}

// One process gets one copy, so a package that has found a good one decides for the others.
static bool weigh_in_use(struct choice *choice)
{
    FOR_EACH (const struct shim_candidate, copy, choice->want->in_use)
        if (weigh(choice, copy))
            return true;
    return false;
}

static bool weigh_real_files(struct choice *choice)
{
    struct engine *engine = choice->engine;
    struct want *want = choice->want;
    FOR_EACH (const struct demand, demand, want->demands)
        if (weigh_file(choice, demand->preferred, want->is_asked_for ? "CUDASHIM_PATH" : "beside it"))
            return true;
    if (!want->name.library)
        return false;
    bool shares_process = want->demands.items[0]->launch->package && !comes_with_driver(&want->name) &&
                          !shim_os_variable(engine->arena, "CUDASHIM_PATH");
    if (shares_process && weigh_in_use(choice))
        return true;
    FOR_EACH (struct demand, demand, want->demands)
        if ((!demand_at || !demand->fits) && weigh_search(choice, demand))
            return true;
    if (weigh_in_use(choice))
        return true;
    struct shim_texts spares = spares_for(engine->arena, choice->overlay, want->name.file);
    FOR_EACH (const char, spare, spares)
        if (!read_object(engine, spare)->object.is_stand_in && weigh_file(choice, spare, "bundle"))
            return true;
    return false;
}

void choose(struct engine *engine, struct want *want, const struct bans *bans, const struct overlay *overlay)
{
    struct choice choice = {engine, want, bans, .overlay = overlay};
    want->link = (struct link){.name = want->name.file};
    want->is_stale = false;
    FOR_EACH (struct demand, demand, want->demands)
        demand->fits = NULL;
    bool has_real = weigh_real_files(&choice);
    FOR_EACH (const struct demand, demand, want->demands)
        has_real |= demand->fits != NULL;
    has_real |= !is_fully_replaced(&want->name) && passed_over_in_current_directory(engine, want->name.file);
    // Never in front of a fit real library.
    if (!has_real && want->name.library)
        weigh_file(&choice, stand_in_for(engine, &want->name), "stand-in");
}

// From faults to what is wanted of the plan. A demand only ever grows, which is why solving ends.
#include "engine/solver.h"

#include "engine/driver.h"
#include "engine/family.h"
#include "finder/dll_order.h"
#include "finder/edition.h"
#include "os/paths.h"

struct want *want_named(const struct solver *solver, const char *name)
{
    return map_get(&solver->wants_by_name, name_key(solver->engine->arena, name));
}

struct demand *demand_of(const struct want *want, const struct launch *launch)
{
    for (size_t i = want ? want->demands.count : 0; i > 0; i--)
        if (want->demands.items[i - 1]->launch == launch)
            return want->demands.items[i - 1];
    return NULL;
}

static void find_copies_in_use(struct solver *solver, struct want *want)
{
    struct shim_arena *arena = solver->engine->arena;
    struct map met = {0};
    FOR_EACH (const struct prediction, prediction, solver->solution.before) {
        const struct loaded *object = loaded_as(prediction, want->name.file);
        if (!object || object->is_at_fault || object->module.object.is_stand_in ||
            object->lookup->is_current || !map_add(arena, &met, object->reading->identity, object))
            continue;
        struct shim_candidate copy = {*object->home, "in use beside it", .reason = "fit", .version = ""};
        shim_push(arena, &want->in_use, KEEP(arena, struct shim_candidate, &copy));
    }
}

static struct want *want_for(struct solver *solver, const struct shim_name *name)
{
    struct shim_arena *arena = solver->engine->arena;
    struct want *want = want_named(solver, name->file);
    if (!want) {
        want = NEW(arena, struct want);
        want->name = *name;
        find_copies_in_use(solver, want);
        shim_push(arena, &solver->wants, want);
        map_add(arena, &solver->wants_by_name, name_key(arena, name->file), want);
    }
    return want;
}

static bool calls_for_stand_in(const struct fault *fault, const struct shim_name *name)
{
    const struct opening *opening = fault->opening;
    bool is_by_name = fault->need == NEED_BY_NAME && !opening->is_delayed;
    if (fault->lookup && fault->lookup->depends_on_order)
        return false;
    if (is_fully_replaced(name))
        return !is_by_name || opening->is_observed;
    // Code that opens a library by name is asking whether it is there. Only the driver's stand-in has a true
    // answer to give, which is "no device".
    if (is_by_name)
        return fault->prediction->engine->workload->is_gpu_optional && is_the_driver(name) && *name->version;
    return (fault->gets && fault->gets->verdict == SHIM_STUB) ||
           may_get_empty_stand_in(fault->prediction, opening);
}

// A library may have got another head since, and must then be of that one's release.
static bool meets_new_relative(struct shim_arena *arena, struct demand *demand,
                               const struct shim_request *request)
{
    const struct shim_module *relative =
        request->name.library ? shim_relative_among(arena, &request->needers, &request->name) : NULL;
    return relative && shim_push_new(arena, &demand->relatives, relative->path);
}

static bool add_demand(struct solver *solver, const struct shim_name *name, struct demand new)
{
    const struct fault *fault = new.fault;
    struct want *want = want_for(solver, name);
    struct demand *old = demand_of(want, fault->prediction->launch);
    new.launch = fault->prediction->launch;
    new.request = (struct shim_request){.name = *name};
    if (name->library)
        new.request = request_in(fault->prediction, fault->needer, name);
    new.takes_stand_in = calls_for_stand_in(fault, name);
    bool is_rematched = meets_new_relative(solver->engine->arena, old ? old : &new, &new.request);
    bool grows = !old || is_rematched || new.to_beat > old->to_beat ||
                 new.takes_stand_in > old->takes_stand_in ||
                 new.request.symbols.count > old->request.symbols.count || (new.preferred && !old->preferred);
    want->is_stale |= grows;
    want->for_symbols |= fault->need == NEED_SYMBOL;
    // An import table tells the user more than a guess.
    if (old && old->fault->is_excusable && old->fault->need == NEED_BY_NAME && fault->opening->is_delayed &&
        !old->fault->opening->is_delayed && old->fault->prediction == fault->prediction)
        old->fault = fault;
    if (!old) {
        shim_push(solver->engine->arena, &want->demands, KEEP(solver->engine->arena, struct demand, &new));
    } else if (grows) {
        if (is_rematched || new.request.symbols.count > old->request.symbols.count)
            old->request = new.request;
        if (old->fault->is_excusable && !fault->is_excusable)
            old->fault = fault;
        old->to_beat = new.to_beat > old->to_beat ? new.to_beat : old->to_beat;
        old->takes_stand_in |= new.takes_stand_in;
        old->preferred = old->preferred && !is_rematched ? old->preferred : new.preferred;
        old->is_searched = false;
    }
    return grows;
}

// A symbol names no version, so a library is supplied only where one version alone could be meant.
static bool demand_for_symbols(struct solver *solver, struct fault *fault)
{
    struct engine *engine = solver->engine;
    struct shim_texts files = shim_file_names_for(engine->arena, engine->platform, fault->gap->library->name);
    struct shim_name real_name = {0};
    struct shim_name standing_in = {0};
    FOR_EACH (const char, file, files) {
        struct shim_name name;
        if (!shim_name_parse(engine->arena, file, &name) ||
            !shim_suits_modules(engine->arena, &fault->prediction->home.modules, &name))
            continue;
        struct shim_request request = request_in(fault->prediction, fault->needer, &name);
        const struct shim_candidate *real = find_real(engine, &request).chosen;
        const char *stand_in = stand_in_for(engine, &name);
        if (real && !first_lacking(engine, read_object(engine, real->module.path), &fault->gap->symbols)) {
            if (real_name.file)
                return false;
            fault->name = real_name = name;
        } else if (stand_in && !standing_in.file &&
                   !first_lacking(engine, read_object(engine, stand_in), &fault->gap->symbols)) {
            standing_in = name;
        }
    }
    if (!real_name.file && !standing_in.file)
        return false;
    fault->name = real_name.file ? real_name : standing_in;
    return add_demand(solver, &fault->name, (struct demand){.fault = fault, .to_beat = PLACE_PRELOAD});
}

const char *lost_neighbour(const struct fault *fault)
{
    if (!fault->needer || !fault->needer->lookup->link || !fault->lookup || strchr(fault->name.file, '/'))
        return NULL;
    struct engine *engine = fault->prediction->engine;
    const char *file = look_for_at_home(fault->prediction, fault->needer, fault->name.file).file;
    // Windows has no $ORIGIN, but a library's own folder would be on PATH.
    if (!file && !fault->name.library && shim_is_dll(fault->name.file))
        file = shim_entry_any_case(
            engine->arena, shim_directory_of(engine->arena, fault->needer->lookup->file), fault->name.file);
    if (!fault->name.library) {
        struct shim_texts spares =
            spares_for(engine->arena, fault->prediction->conditions.overlay, fault->name.file);
        if (file && fault->gap && read_object(engine, file) == fault->gap->provider->reading)
            return NULL;
        return !file && spares.count ? spares.items[0] : file;
    }
    if (!file)
        return NULL;
    struct shim_request request = request_in(fault->prediction, fault->needer, &fault->name);
    const struct shim_candidate *verdict = judge(engine, &request, file);
    bool is_whole = !first_lacking(engine, read_object(engine, file),
                                   imports_from(fault->needer->reading, fault->name.library));
    return verdict && verdict->verdict == SHIM_FIT && is_whole && !fault->opening->expected ? file : NULL;
}

// The members open each other, and the one that we link has lost its $ORIGIN.
static bool demand_family(struct solver *solver, const struct fault *fault)
{
    bool grows = false;
    const struct family *family =
        family_of(solver->engine, &fault->needer->name, fault->needer->lookup->file);
    FOR_EACH (const struct shim_module, member, family->members) {
        struct lookup lookup = look_for(fault->prediction, NULL, member->object.soname);
        if (shim_equal(lookup.name, fault->name.file) ||
            (lookup.file &&
             read_object(solver->engine, lookup.file) == read_object(solver->engine, member->path)))
            continue;
        lookup.need = NEED_BY_NAME;
        grows |= demand_file(solver, fault->prediction, KEEP(solver->engine->arena, struct lookup, &lookup),
                             member->path);
    }
    return grows;
}

// An application may well reach the copy that it comes with through a script, or a path that it sets itself.
static const char *preferred_for(const struct fault *fault)
{
    struct shim_arena *arena = fault->prediction->engine->arena;
    const struct map *companions = fault->prediction->launch->companions;
    const char *neighbour = lost_neighbour(fault);
    if (!neighbour && misses_outsider(fault))
        return find_outsider(fault->prediction->engine, fault->name.file);
    if (neighbour || !companions || !fault->name.library || comes_with_driver(&fault->name) ||
        (!fault->prediction->engine->settings.skips_own_path && shim_os_variable(arena, "CUDASHIM_PATH")))
        return neighbour;
    const char *own = map_get(companions, name_key(arena, fault->name.file));
    return own && !read_object(fault->prediction->engine, own)->object.is_stand_in ? own : NULL;
}

static bool demand_cure(struct solver *solver, struct fault *fault)
{
    if (fault->need == NEED_SYMBOL)
        return !fault->opening->is_optional && !fault->is_self_served && demand_for_symbols(solver, fault);
    // There was no real library when the link was chosen.
    if (is_hollow(fault) && fault->lookup->link)
        return false;
    const struct shim_module *expected = fault->need == NEED_BY_NAME ? fault->opening->expected : NULL;
    struct demand demand = {.fault = fault,
                            .to_beat = fault->lookup->to_beat,
                            .preferred = expected ? expected->path : preferred_for(fault),
                            .has_nothing = !fault->lookup->result || fault->lookup->link};
    if (!fault->name.library && !demand.preferred)
        return false;
    bool grows = add_demand(solver, &fault->name, demand);
    return (expected && !fault->needer->lookup->link && demand_family(solver, fault)) || grows;
}

static bool is_needed_by_faulty_file(const struct fault *fault)
{
    return fault->needer && fault->needer->nearest_fault;
}

bool demand_cures(struct solver *solver, const struct prediction *prediction, bool deep)
{
    bool grows = false;
    FOR_EACH (struct fault, fault, prediction->faults)
        if (!prediction->launch->is_bystander && deep == is_needed_by_faulty_file(fault))
            grows |= demand_cure(solver, fault);
    return grows;
}

bool demand_file(struct solver *solver, struct prediction *prediction, const struct lookup *lookup,
                 const char *file)
{
    struct shim_arena *arena = solver->engine->arena;
    // Nothing is wrong that a user should hear of, so this is in no prediction's list.
    struct fault fault = {prediction, prediction->openings.items[0], lookup->need, .needer = lookup->needer,
                          lookup,     .is_excusable = true};
    if (!shim_name_parse(arena, lookup->name, &fault.name))
        fault.name = (struct shim_name){.file = lookup->name};
    return add_demand(solver, &fault.name,
                      (struct demand){.fault = KEEP(arena, struct fault, &fault),
                                      .to_beat = lookup->to_beat,
                                      .preferred = file});
}

static bool obey_for(struct solver *solver, struct prediction *prediction, const struct lookup *lookup)
{
    struct engine *engine = solver->engine;
    const struct loaded *gets = lookup->result;
    struct shim_name name;
    if (!gets || gets->is_at_fault || gets->module.object.is_stand_in ||
        !shim_name_parse(engine->arena, lookup->name, &name))
        return false;
    struct shim_request request = request_in(prediction, lookup->needer, &name);
    const struct shim_candidate *chosen = find_real(engine, &request).chosen;
    if (!chosen || chosen->verdict != SHIM_FIT || chosen->route != SHIM_BY_OWN_PATH ||
        read_object(engine, chosen->module.path) == gets->reading)
        return false;
    want_for(solver, &name)->is_asked_for = true;
    return demand_file(solver, prediction, lookup, chosen->module.path);
}

bool demand_newer_driver(struct solver *solver, struct prediction *prediction)
{
    struct engine *engine = solver->engine;
    bool grows = false;
    for (size_t i = 0;
         engine->newer_driver && !prediction->launch->is_bystander && i < prediction->openings.count; i++) {
        FOR_EACH (const struct lookup, lookup, prediction->openings.items[i]->lookups) {
            struct shim_name name;
            if (!shim_name_parse(engine->arena, lookup->name, &name) || !is_the_driver(&name) ||
                (lookup->result && lookup->result->reading == read_object(engine, engine->newer_driver)))
                continue;
            want_for(solver, &name)->is_asked_for = true;
            grows |= demand_file(solver, prediction, lookup, engine->newer_driver);
        }
    }
    return grows;
}

bool obey_own_path(struct solver *solver, struct prediction *prediction)
{
    bool grows = false;
    if (prediction->launch->is_bystander || (!prediction->uses_cuda && !prediction->launch->may_open_driver))
        return false;
    if (solver->engine->settings.skips_own_path || !shim_os_variable(solver->engine->arena, "CUDASHIM_PATH"))
        return false;
    FOR_EACH (const struct opening, opening, prediction->openings)
        FOR_EACH (const struct lookup, lookup, opening->lookups)
            grows |= obey_for(solver, prediction, lookup);
    return grows;
}

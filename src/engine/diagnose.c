#include "engine/diagnose.h"

#include "engine/driver.h"
#include "engine/family.h"
#include "finder/edition.h"
#include "inputs/openings.h"
#include "os/paths.h"
#include "resolve/family.h"

static struct shim_candidate *met_as(struct shim_arena *arena, const struct shim_candidate *verdict,
                                     const struct lookup *lookup)
{
    struct shim_candidate *gets = KEEP(arena, struct shim_candidate, verdict);
    gets->origin = lookup->origin;
    return gets;
}

static struct shim_candidate *rejected(struct shim_arena *arena, const struct shim_candidate *verdict,
                                       const struct lookup *lookup, enum shim_verdict as, const char *reason)
{
    struct shim_candidate *gets = met_as(arena, verdict, lookup);
    shim_reject(gets, as, reason);
    return gets;
}

static void add_fault(struct fault fault)
{
    struct shim_arena *arena = fault.prediction->engine->arena;
    fault.is_knock_on |= fault.prediction->engine->workload->is_as_seen && fault.opening->seen.has_loaded &&
                         fault.lookup && !fault.lookup->result;
    fault.is_excusable |= fault.opening->is_speculative || fault.is_knock_on;
    if (fault.gets && fault.lookup && fault.lookup->result)
        fault.lookup->result->is_at_fault = true;
    shim_push(arena, &fault.prediction->faults, KEEP(arena, struct fault, &fault));
}

// Only some verdicts depend on who asks, and finding that out takes a pass over the process.
static struct shim_request request_for(const struct fault *fault)
{
    if (shim_spans_cuda_majors(&fault->name) || fault->name.library->released_with ||
        is_the_driver(&fault->name))
        return request_in(fault->prediction, fault->needer, &fault->name);
    return (struct shim_request){fault->name, .process = &fault->prediction->home};
}

bool is_part_of_absent_driver(const struct fault *fault)
{
    struct engine *engine = fault->prediction->engine;
    if (!comes_with_driver(&fault->name))
        return false;
    struct shim_name driver = driver_name(engine);
    struct shim_request request = request_in(fault->prediction, fault->needer, &driver);
    return !find_real(engine, &request).chosen;
}

static bool has_library_behind(const struct fault *fault)
{
    if (is_fully_replaced(&fault->name) || is_the_driver(&fault->name))
        return true;
    struct shim_request request = request_in(fault->prediction, fault->needer, &fault->name);
    const struct shim_candidate *real = find_real(fault->prediction->engine, &request).chosen;
    return (real && real->verdict == SHIM_FIT) || is_part_of_absent_driver(fault);
}

static bool is_foreign_part(const struct fault *fault, const struct shim_candidate *gets)
{
    const struct loaded *opener = fault->needer;
    if (fault->lookup->need != NEED_BY_NAME || !opener || !opener->name.library ||
        !shim_match(opener->name.library->family, fault->name.file))
        return false;
    return fault->opening->expected
               ? !shim_is_same_build(&fault->opening->expected->object, &gets->module.object)
               : is_of_another_installation(fault->prediction->engine->arena, gets->module.path,
                                            opener->home);
}

// NULL if the file that the lookup ended on will do.
static const struct shim_candidate *wrong_copy(const struct fault *fault)
{
    struct engine *engine = fault->prediction->engine;
    struct shim_request request = request_for(fault);
    const struct shim_candidate *verdict = judge(engine, &request, fault->lookup->file);
    if (!verdict)
        return NULL;
    const struct shim_candidate *failed =
        is_the_driver(&fault->name) ? failed_driver(engine, &request, verdict) : NULL;
    if (failed)
        return verdict->verdict == SHIM_STAND_IN ? failed : met_as(engine->arena, failed, fault->lookup);
    if (verdict->verdict == SHIM_STAND_IN ? !has_library_behind(fault)
                                          : !shim_serves_as_found(&fault->name, verdict))
        return met_as(engine->arena, verdict, fault->lookup);
    return verdict->verdict != SHIM_STAND_IN && is_foreign_part(fault, verdict)
               ? rejected(engine->arena, verdict, fault->lookup, SHIM_FAILED, OF_ANOTHER_INSTALLATION)
               : NULL;
}

// Through a link or as a copy, its $ORIGIN does not lead to its family.
static bool is_away_from_home(struct shim_arena *arena, const struct loaded *head)
{
    return head->lookup->link ||
           !shim_equal(shim_directory_of(arena, tidy_path(arena, head->module.path)),
                       shim_directory_of(arena, shim_os_real_path(arena, head->lookup->file)));
}

// A delayed DLL may be absent on purpose. One that is there is meant to load, as a plug-in is.
static bool is_mere_guess(const struct fault *fault)
{
    return fault->opening->kind == OPENING_GUESS &&
           !(fault->opening->is_delayed && fault->need == NEED_DEPENDENCY);
}

// Having no driver is ordinary, and code that can do without one finds out by this very failure.
static bool can_do_without(const struct fault *fault)
{
    return fault->lookup->depends_on_order || fault->opening->is_dispensable ||
           (fault->opening->is_optional && (is_mere_guess(fault) || comes_with_driver(&fault->name)));
}

static void check_nvidias(struct fault fault)
{
    const struct opening *opening = fault.opening;
    if (fault.lookup->file) {
        if ((fault.gets = wrong_copy(&fault)) != NULL)
            add_fault(fault);
        return;
    }
    // A library that is where it was installed may have its own way to its parts.
    if (opening->expected && fault.need == NEED_BY_NAME &&
        !is_away_from_home(fault.prediction->engine->arena, fault.needer))
        return;
    fault.is_excusable = can_do_without(&fault);
    // A part that was kept out is as it should be.
    if (!(fault.is_excusable && fault.lookup->without))
        add_fault(fault);
}

bool misses_outsider(const struct fault *fault)
{
    return fault->needer && shim_equal_any_case(outsider_of(&fault->needer->name), fault->name.file) &&
           links_to(&fault->needer->module.object, fault->name.file);
}

static bool no_module_loads(const struct prediction *prediction)
{
    FOR_EACH (const struct opening, opening, prediction->openings)
        if (opening->kind == OPENING_MODULE && opening->loads &&
            shim_equal(opening->package, prediction->launch->package))
            return false;
    return true;
}

// For a fault that is not about a library of NVIDIA's.
static bool is_beside_the_point(const struct fault *fault)
{
    const struct prediction *prediction = fault->prediction;
    const struct opening *opening = fault->opening;
    const struct launch *launch = prediction->launch;
    if (misses_outsider(fault))
        return false;
    if (is_mere_guess(fault) || opening->kind == OPENING_PART || opening->is_dispensable)
        return true;
    if (!launch->is_one_of_many)
        return false;
    return opening->is_optional ||
           !(prediction->uses_cuda || (launch->package && no_module_loads(prediction)));
}

// An extension of PyTorch has no path to libc10.so, and misses it only because `import torch` has failed.
static bool is_knock_on(const struct prediction *prediction, const struct opening *opening,
                        const struct lookup *lookup)
{
    const char *key = name_key(prediction->engine->arena, lookup->name);
    for (size_t i = 0; !lookup->file && opening->package && i < prediction->openings.count; i++) {
        const struct opening *other = prediction->openings.items[i];
        if (other->kind != OPENING_MODULE || other->loads || other == opening)
            continue;
        FOR_EACH (const struct lookup, found, other->lookups)
            if (found->result && !found->is_presumed &&
                shim_equal(name_key(prediction->engine->arena, found->name), key))
                return true;
    }
    return false;
}

static void check_lookup(struct prediction *prediction, const struct opening *opening,
                         const struct lookup *lookup)
{
    struct fault fault = {prediction,       opening,
                          lookup->need,     .needer = lookup->needer,
                          .lookup = lookup, .is_knock_on = is_knock_on(prediction, opening, lookup)};
    if (opening->seen.has_loaded && !lookup->result)
        return;
    if (shim_name_parse(prediction->engine->arena, lookup->name, &fault.name)) {
        check_nvidias(fault);
    } else if (!lookup->result) {
        fault.name = (struct shim_name){.file = lookup->name};
        // A damaged file that nothing depends on may be no more than a leftover.
        fault.is_excusable = is_beside_the_point(&fault) || (opening->is_optional && !lookup->needer);
        add_fault(fault);
    }
}

// Many names only look like NVIDIA's. They may be the unknown host's, or those of a library that was opened
// for all.
static bool may_come_from_elsewhere(const struct prediction *prediction, const struct gap *gap)
{
    FOR_EACH (const struct opening, opening, prediction->openings)
        FOR_EACH (const struct loaded, object, opening->objects)
            if (opening->stays &&
                shim_listed_in_order(exports_of(prediction->engine, object->reading), gap->symbols.items[0]))
                return true;
    return !prediction->program;
}

static void check_gap(struct prediction *prediction, const struct opening *opening, const struct gap *gap)
{
    struct engine *engine = prediction->engine;
    struct fault fault = {prediction, opening, NEED_SYMBOL, .needer = gap->importer, .gap = gap};
    if (!gap->library) {
        // The finder has refused it for this very reason.
        if (gap->importer->is_at_fault && shim_starts_with(gap->symbols.items[0], "GLIBC_"))
            return;
        fault.need = NEED_DEPENDENCY;
        fault.name.file = gap->provider->name.file;
        fault.lookup = gap->provider->lookup;
        fault.is_excusable = is_beside_the_point(&fault);
        add_fault(fault);
        return;
    }
    if (!gap->provider) {
        struct shim_texts files = shim_file_names_for(engine->arena, engine->platform, gap->library->name);
        for (size_t i = 0; i < files.count &&
                           (!i || !shim_suits_modules(engine->arena, &prediction->home.modules, &fault.name));
             i++)
            shim_name_parse(engine->arena, files.items[i], &fault.name);
        fault.is_self_served = opening->kind == OPENING_START &&
                               opens_it_first(engine->arena, gap->importer->home, gap->library);
        fault.is_excusable =
            fault.is_self_served || opening->is_optional || may_come_from_elsewhere(prediction, gap);
        if (files.count)
            add_fault(fault);
        return;
    }
    fault.lookup = gap->provider->lookup;
    fault.need = NEED_DEPENDENCY;
    if (!shim_name_parse(engine->arena, fault.lookup->name, &fault.name))
        fault.name = gap->provider->name;
    struct shim_request request = request_for(&fault);
    const struct shim_candidate *verdict = judge(engine, &request, fault.lookup->file);
    // Any other verdict is a fault already.
    if (verdict && verdict->verdict == SHIM_STAND_IN)
        fault.gets = met_as(engine->arena, verdict, fault.lookup);
    else if (verdict && verdict->verdict == SHIM_FIT)
        fault.gets = rejected(engine->arena, verdict, fault.lookup, SHIM_LACKS_NAMES,
                              shim_format(engine->arena, "lacks %s", gap->symbols.items[0]));
    if (fault.gets)
        add_fault(fault);
}

struct prediction *examine(struct engine *engine, const struct launch *launch, struct conditions conditions)
{
    struct prediction *prediction = predict(engine, launch, conditions);
    for (size_t i = 0; !engine->past_limit && i < prediction->openings.count; i++) {
        const struct opening *opening = prediction->openings.items[i];
        FOR_EACH (const struct lookup, lookup, opening->lookups)
            check_lookup(prediction, opening, lookup);
        FOR_EACH (const struct gap, gap, opening->gaps)
            check_gap(prediction, opening, gap);
    }
    FOR_EACH (const struct opening, opening, prediction->openings)
        FOR_EACH (struct loaded, object, opening->objects)
            object->nearest_fault = object->is_at_fault ? object : fault_above(object);
    return prediction;
}

const struct fault *fault_averted_by(struct prediction *prediction, const struct lookup *chosen)
{
    struct engine *engine = prediction->engine;
    const struct choice *choice = chosen->choice;
    const struct opening *opening = chosen->opening;
    struct fault fault = {prediction, opening, chosen->need, .needer = chosen->needer, chosen->without};
    bool has_own_way =
        opening->seen.has_loaded || (opening->kind == OPENING_PART && chosen->need == NEED_BY_NAME);
    if (choice->is_asked_for || choice->is_own || (has_own_way && !choice->rejected))
        return NULL;
    if (!shim_name_parse(engine->arena, chosen->name, &fault.name))
        fault.name = (struct shim_name){.file = chosen->name};
    fault.gets = choice->rejected ? met_as(engine->arena, choice->rejected, chosen->without) : NULL;
    if (choice->is_unlinked || (fault.gets && fault.gets->verdict == SHIM_LACKS_NAMES)) {
        struct gap gap = {fault.needer, .library = fault.name.library};
        const char *symbol = fault.gets ? first_lacking(engine, read_object(engine, fault.gets->module.path),
                                                        &choice->request.symbols)
                                        : choice->request.symbols.items[0];
        shim_push(engine->arena, &gap.symbols, symbol);
        fault.gap = symbol ? KEEP(engine->arena, struct gap, &gap) : NULL;
    }
    fault.is_excusable = opening->is_speculative || (!fault.gets && can_do_without(&fault));
    return fault.name.library || misses_outsider(&fault) ? KEEP(engine->arena, struct fault, &fault) : NULL;
}

bool is_hollow(const struct fault *fault)
{
    return fault->gets && fault->gets->verdict == SHIM_STAND_IN && !fault->gap;
}

const struct fault *first_serious_fault(const struct prediction *prediction)
{
    FOR_EACH (const struct fault, fault, prediction->faults)
        if (!fault->is_excusable)
            return fault;
    return NULL;
}

struct majors majors_in(const struct prediction *prediction)
{
    struct majors majors = {0};
    FOR_EACH (const struct opening, opening, prediction->openings) {
        FOR_EACH (const struct loaded, object, opening->objects) {
            for (unsigned major = 0;
                 !opening->is_optional && object->reading->cuda_majors && major < CUDA_MAJOR_LIMIT; major++) {
                if (!(object->reading->cuda_majors >> major & 1) || majors.needers[major])
                    continue;
                majors.needers[major] = object;
                majors.count++;
                majors.newest = major > majors.newest ? major : majors.newest;
            }
        }
    }
    return majors;
}

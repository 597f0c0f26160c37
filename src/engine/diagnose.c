#include "engine/diagnose.h"

#include "engine/driver.h"
#include "engine/family.h"
#include "finder/cuda_version.h"
#include "inputs/opened_names.h"
#include "os/paths.h"
#include "resolve/family.h"

static struct shim_candidate *met_as(struct shim_arena *arena, const struct shim_candidate *verdict,
                                     const struct search *search)
{
    struct shim_candidate *gets = KEEP(arena, struct shim_candidate, verdict);
    gets->origin = search->origin;
    return gets;
}

static struct shim_candidate *rejected(struct shim_arena *arena, const struct shim_candidate *verdict,
                                       const struct search *search, enum shim_verdict as, const char *reason)
{
    struct shim_candidate *gets = met_as(arena, verdict, search);
    shim_reject(gets, as, reason);
    return gets;
}

static void add_failure(struct failure failure)
{
    struct shim_arena *arena = failure.prediction->engine->arena;
    failure.is_knock_on |= failure.prediction->engine->workload->is_as_seen &&
                           failure.load->seen.has_loaded && failure.search && !failure.search->result;
    failure.is_optional |= failure.load->necessity == NECESSITY_GUESSED || failure.is_knock_on;
    if (failure.gets && failure.search && failure.search->result)
        failure.search->result->is_wrong = true;
    shim_push(arena, &failure.prediction->failures, KEEP(arena, struct failure, &failure));
}

// Only some verdicts depend on who asks, and finding that out takes a pass over the process.
static struct shim_request request_for(const struct failure *failure)
{
    // A second copy serves only the load that it was chosen for.
    if (failure->search->without && failure->search->choice->is_scoped) {
        struct shim_request request = {failure->name, .process = &failure->prediction->real};
        shim_push(failure->prediction->engine->arena, &request.needers,
                  failure->needer ? failure->needer->real : failure->search->result->real);
        return request;
    }
    if (shim_spans_cuda_majors(&failure->name) || failure->name.library->released_with ||
        is_the_driver(&failure->name))
        return request_in(failure->prediction, failure->needer, &failure->name);
    return (struct shim_request){failure->name, .process = &failure->prediction->real};
}

bool is_part_of_absent_driver(const struct failure *failure)
{
    struct engine *engine = failure->prediction->engine;
    if (!comes_with_driver(&failure->name))
        return false;
    struct shim_name driver = driver_name(engine);
    struct shim_request request = request_in(failure->prediction, failure->needer, &driver);
    return !find_real(engine, &request).chosen;
}

static bool has_library_behind(const struct failure *failure)
{
    if (is_fully_replaced(&failure->name) || is_the_driver(&failure->name))
        return true;
    struct shim_request request = request_in(failure->prediction, failure->needer, &failure->name);
    const struct shim_candidate *real = find_real(failure->prediction->engine, &request).chosen;
    return (real && real->verdict == SHIM_FIT) || is_part_of_absent_driver(failure);
}

static bool is_foreign_part(const struct failure *failure, const struct shim_candidate *gets)
{
    const struct loaded *opener = failure->needer;
    if (failure->search->need != NEED_BY_NAME || !opener || !opener->name.library ||
        !shim_match(opener->name.library->family, failure->name.file))
        return false;
    return failure->load->expected
               ? !shim_is_same_build(&failure->load->expected->object, &gets->module.object)
               : is_of_another_installation(failure->prediction->engine->arena, gets->module.path,
                                            opener->real);
}

// NULL if the file that the search ended on will do.
static const struct shim_candidate *wrong_copy(const struct failure *failure)
{
    struct engine *engine = failure->prediction->engine;
    struct shim_request request = request_for(failure);
    const struct shim_candidate *verdict = judge(engine, &request, failure->search->file);
    if (!verdict)
        return NULL;
    const struct shim_candidate *failed =
        is_the_driver(&failure->name) ? failed_driver(engine, &request, verdict) : NULL;
    if (failed)
        return verdict->verdict == SHIM_STAND_IN ? failed : met_as(engine->arena, failed, failure->search);
    if (verdict->verdict == SHIM_STAND_IN ? !has_library_behind(failure)
                                          : !shim_serves_as_found(&failure->name, verdict))
        return met_as(engine->arena, verdict, failure->search);
    return verdict->verdict != SHIM_STAND_IN && is_foreign_part(failure, verdict)
               ? rejected(engine->arena, verdict, failure->search, SHIM_FAILED, OF_ANOTHER_INSTALLATION)
               : NULL;
}

// Through a link or as a copy, its $ORIGIN does not lead to its family.
static bool is_away_from_real_path(struct shim_arena *arena, const struct loaded *main_library)
{
    return main_library->search->link ||
           !shim_equal(shim_directory_of(arena, tidy_path(arena, main_library->module.path)),
                       shim_directory_of(arena, shim_os_real_path(arena, main_library->search->file)));
}

// Whether nothing shows that the code needs the library. A delayed DLL may be absent on purpose, but one that
// is there is meant to load.
static bool is_mere_guess(const struct failure *failure)
{
    return failure->load->kind == ROLE_BY_NAME &&
           !(failure->load->is_delayed && failure->need == NEED_DEPENDENCY);
}

// Whether the code may well expect this failure, as code does that finds out whether there is a driver. Wrong
// for code that opens a name and cannot go on without it; only a watched start shows that.
static bool can_do_without(const struct failure *failure)
{
    return failure->search->depends_on_order || failure->load->necessity == NECESSITY_OPTIONAL ||
           (failure->load->may_fail && (is_mere_guess(failure) || comes_with_driver(&failure->name)));
}

static void check_nvidias(struct failure failure)
{
    const struct load *load = failure.load;
    if (failure.search->file) {
        if ((failure.gets = wrong_copy(&failure)) != NULL)
            add_failure(failure);
        return;
    }
    // A library that is where it was installed may have its own way to its parts.
    if (load->expected && failure.need == NEED_BY_NAME &&
        !is_away_from_real_path(failure.prediction->engine->arena, failure.needer))
        return;
    failure.is_optional = can_do_without(&failure);
    // A part that was kept out is as it should be.
    if (!(failure.is_optional && failure.search->without))
        add_failure(failure);
}

bool misses_outsider(const struct failure *failure)
{
    return failure->needer && shim_equal_any_case(outsider_of(&failure->needer->name), failure->name.file) &&
           links_to(&failure->needer->module.object, failure->name.file);
}

static bool no_module_loads(const struct prediction *prediction)
{
    FOR_EACH (const struct load, load, prediction->loads)
        if (load->kind == ROLE_MODULE && load->succeeds &&
            shim_equal(load->package, prediction->process->package))
            return false;
    return true;
}

// Whether a failure about a library that is not NVIDIA's can be left out of the report, because it does not
// keep CUDA code from loading.
static bool is_beside_the_point(const struct failure *failure)
{
    const struct prediction *prediction = failure->prediction;
    const struct load *load = failure->load;
    const struct process *process = prediction->process;
    if (misses_outsider(failure))
        return false;
    if (is_mere_guess(failure) || load->kind == ROLE_PART || load->necessity == NECESSITY_OPTIONAL)
        return true;
    if (!process->is_one_of_many)
        return false;
    return load->may_fail || !(prediction->uses_cuda || (process->package && no_module_loads(prediction)));
}

// Whether the library is missed only because another package has failed. An extension of PyTorch has no path
// to libc10.so, and counts on `import torch`.
static bool is_knock_on(const struct prediction *prediction, const struct load *load,
                        const struct search *search)
{
    const char *key = name_key(prediction->engine->arena, search->name);
    for (size_t i = 0; !search->file && load->package && i < prediction->loads.count; i++) {
        const struct load *other = prediction->loads.items[i];
        if (other->kind != ROLE_MODULE || other->succeeds || other == load)
            continue;
        FOR_EACH (const struct search, found, other->searches)
            if (found->result && !found->is_presumed &&
                shim_equal(name_key(prediction->engine->arena, found->name), key))
                return true;
    }
    return false;
}

static void check_search(struct prediction *prediction, const struct load *load, const struct search *search)
{
    struct failure failure = {prediction,       load,
                              search->need,     .needer = search->needer,
                              .search = search, .is_knock_on = is_knock_on(prediction, load, search)};
    if (load->seen.has_loaded && !search->result)
        return;
    if (shim_name_parse(prediction->engine->arena, search->name, &failure.name)) {
        check_nvidias(failure);
    } else if (!search->result) {
        failure.name = (struct shim_name){.file = search->name};
        // A damaged file that nothing depends on may be no more than a leftover.
        failure.is_optional = is_beside_the_point(&failure) || (load->may_fail && !search->needer);
        add_failure(failure);
    }
}

// Whether symbols that look like NVIDIA's may be those of the unknown host, or of a library that was opened
// for all.
static bool may_come_from_elsewhere(const struct prediction *prediction,
                                    const struct missing_symbols *missing)
{
    FOR_EACH (const struct load, load, prediction->loads)
        FOR_EACH (const struct loaded, object, load->objects)
            if (load->stays && shim_listed_in_order(exports_of(prediction->engine, object->reading),
                                                    missing->symbols.items[0]))
                return true;
    return !prediction->program;
}

static void check_missing_symbols(struct prediction *prediction, const struct load *load,
                                  const struct missing_symbols *missing)
{
    struct engine *engine = prediction->engine;
    struct failure failure = {prediction, load, NEED_SYMBOL, .needer = missing->importer, .missing = missing};
    if (!missing->library) {
        // The finder has refused it for this very reason.
        if (missing->importer->is_wrong && shim_starts_with(missing->symbols.items[0], "GLIBC_"))
            return;
        failure.need = NEED_DEPENDENCY;
        failure.name.file = missing->provider->name.file;
        failure.search = missing->provider->search;
        failure.is_optional = is_beside_the_point(&failure);
        add_failure(failure);
        return;
    }
    if (!missing->provider) {
        struct shim_strings files =
            shim_file_names_for(engine->arena, engine->platform, missing->library->name);
        for (size_t i = 0;
             i < files.count &&
             (!i || !shim_suits_modules(engine->arena, &prediction->real.modules, &failure.name));
             i++)
            shim_name_parse(engine->arena, files.items[i], &failure.name);
        failure.is_self_served = load->kind == ROLE_START &&
                                 opens_it_first(engine->arena, missing->importer->real, missing->library);
        failure.is_optional =
            failure.is_self_served || load->may_fail || may_come_from_elsewhere(prediction, missing);
        if (files.count)
            add_failure(failure);
        return;
    }
    failure.search = missing->provider->search;
    failure.need = NEED_DEPENDENCY;
    if (!shim_name_parse(engine->arena, failure.search->name, &failure.name))
        failure.name = missing->provider->name;
    struct shim_request request = request_for(&failure);
    const struct shim_candidate *verdict = judge(engine, &request, failure.search->file);
    // Any other verdict is a failure already.
    if (verdict && verdict->verdict == SHIM_STAND_IN)
        failure.gets = met_as(engine->arena, verdict, failure.search);
    else if (verdict && verdict->verdict == SHIM_FIT)
        failure.gets = rejected(engine->arena, verdict, failure.search, SHIM_LACKS_NAMES,
                                shim_format(engine->arena, "lacks %s", missing->symbols.items[0]));
    if (failure.gets)
        add_failure(failure);
}

struct prediction *examine(struct engine *engine, const struct process *process, struct conditions conditions)
{
    struct prediction *prediction = predict(engine, process, conditions);
    for (size_t i = 0; !engine->past_limit && i < prediction->loads.count; i++) {
        const struct load *load = prediction->loads.items[i];
        FOR_EACH (const struct search, search, load->searches)
            check_search(prediction, load, search);
        FOR_EACH (const struct missing_symbols, missing, load->all_missing)
            check_missing_symbols(prediction, load, missing);
    }
    FOR_EACH (const struct load, load, prediction->loads)
        FOR_EACH (struct loaded, object, load->objects)
            object->nearest_wrong = object->is_wrong ? object : wrong_copy_above(object);
    return prediction;
}

const struct failure *failure_averted_by(struct prediction *prediction, const struct search *chosen)
{
    struct engine *engine = prediction->engine;
    const struct choice *choice = chosen->choice;
    const struct load *load = chosen->load;
    struct failure failure = {prediction, load, chosen->need, .needer = chosen->needer, chosen->without};
    bool has_own_way = load->seen.has_loaded || (load->kind == ROLE_PART && chosen->need == NEED_BY_NAME);
    if (choice->is_asked_for || choice->is_own || (has_own_way && !choice->rejected))
        return NULL;
    if (!shim_name_parse(engine->arena, chosen->name, &failure.name))
        failure.name = (struct shim_name){.file = chosen->name};
    failure.gets = choice->rejected ? met_as(engine->arena, choice->rejected, chosen->without) : NULL;
    if (choice->is_unlinked || (failure.gets && failure.gets->verdict == SHIM_LACKS_NAMES)) {
        struct missing_symbols missing = {failure.needer, .library = failure.name.library};
        const char *symbol = failure.gets
                                 ? first_lacking(engine, read_object(engine, failure.gets->module.path),
                                                 &choice->request.symbols)
                                 : choice->request.symbols.items[0];
        shim_push(engine->arena, &missing.symbols, symbol);
        failure.missing = symbol ? KEEP(engine->arena, struct missing_symbols, &missing) : NULL;
    }
    failure.is_optional = load->necessity == NECESSITY_GUESSED || (!failure.gets && can_do_without(&failure));
    return failure.name.library || misses_outsider(&failure) ? KEEP(engine->arena, struct failure, &failure)
                                                             : NULL;
}

bool is_empty_stand_in_only(const struct failure *failure)
{
    return failure->gets && failure->gets->verdict == SHIM_STAND_IN && !failure->missing;
}

const struct failure *first_serious_failure(const struct prediction *prediction)
{
    FOR_EACH (const struct failure, failure, prediction->failures)
        if (!failure->is_optional)
            return failure;
    return NULL;
}

struct majors majors_in(const struct prediction *prediction)
{
    struct majors majors = {0};
    FOR_EACH (const struct load, load, prediction->loads) {
        FOR_EACH (const struct loaded, object, load->objects) {
            for (unsigned major = 0;
                 !load->may_fail && object->reading->cuda_majors && major < CUDA_MAJOR_LIMIT; major++) {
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

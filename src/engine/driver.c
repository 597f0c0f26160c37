#include "engine/driver.h"

#include "os/paths.h"
#include "resolve/drivers.h"

struct shim_name driver_name(const struct engine *engine)
{
    struct shim_name name;
    shim_name_parse(engine->arena, shim_driver_file(engine->platform), &name);
    return name;
}

bool came_with_input(struct engine *engine, const struct shim_candidate *driver)
{
    const char *path = shim_os_real_path(engine->arena, driver->module.path);
    FOR_EACH (const char, folder, engine->workload->folders)
        if (is_inside(path, folder) && !shim_match("/|/usr|/usr/local|/usr/lib*|/lib*", folder))
            return true;
    return false;
}

bool is_machines_driver(struct engine *engine, const struct shim_candidate *driver)
{
    if (came_with_input(engine, driver))
        return false;
    struct shim_process no_program = {engine->platform, .library_path = engine->settings.library_path};
    struct shim_request request = {driver_name(engine), .process = &no_program};
    struct shim_candidates installed = shim_search_all(&engine->machine, &request);
    FOR_EACH (const struct shim_candidate, candidate, installed)
        if (shim_same_file(&candidate->module.object.file, &driver->module.object.file))
            return true;
    return false;
}

const struct probe *try_driver(struct engine *engine, const struct shim_candidate *driver)
{
    const char *identity = identity_of(engine->arena, &driver->module.object.file);
    if (!map_get(&engine->probes, identity)) {
        struct probe probe = probe_driver(engine->arena, driver->module.path, false);
        map_add(engine->arena, &engine->probes, identity, KEEP(engine->arena, struct probe, &probe));
    }
    return map_get(&engine->probes, identity);
}

static bool passes_trial(struct engine *engine, struct shim_candidate *driver)
{
    if (!is_doubtful_driver(&engine->machine, driver) ||
        (!engine->workload->will_run && !is_machines_driver(engine, driver)))
        return true;
    const struct probe *probe = try_driver(engine, driver);
    // A large machine can take longer to start its GPUs than we wait.
    return probe->end == PROBE_TIMED_OUT || !probe_failed(probe) ||
           shim_reject(driver, SHIM_FAILED, describe_probe(engine->arena, probe));
}

// Starting a driver is slow, so it is done only where there is another to fall back on.
static struct shim_outcome choose_by_trial(struct engine *engine, const struct shim_request *request,
                                           bool tries_all)
{
    struct shim_outcome outcome = {.candidates = shim_search_all(&engine->machine, request)};
    struct shim_candidates fit = {0};
    FOR_EACH (struct shim_candidate, candidate, outcome.candidates)
        if (candidate->verdict == SHIM_FIT)
            shim_push(engine->arena, &fit, candidate);
    FOR_EACH (struct shim_candidate, driver, fit) {
        if (outcome.chosen && tries_all)
            passes_trial(engine, driver);
        else if (!outcome.chosen && (driver_at + 1 == fit.count || passes_trial(engine, driver)))
            outcome.chosen = driver;
    }
    return outcome;
}

static struct shim_request by_soname(const struct engine *engine, const struct shim_request *request)
{
    return (struct shim_request){driver_name(engine), request->process, .needers = request->needers};
}

struct shim_outcome find_real(struct engine *engine, const struct shim_request *request)
{
    if (!is_the_driver(&request->name))
        return shim_search(&engine->machine, request, NULL, NULL);
    const char *path = request->process->library_path;
    const char *key = shim_format(
        engine->arena, "%s\001%s\001%s", request->needers.count ? request->needers.items[0]->path : "",
        request->process->program ? request->process->program->path : "", path ? path : "");
    const struct shim_outcome *known = map_get(&engine->drivers, key);
    if (known)
        return *known;
    struct shim_request driver = by_soname(engine, request);
    struct shim_outcome outcome = shim_search(&engine->machine, &driver, NULL, NULL);
    if (outcome.chosen && is_doubtful_driver(&engine->machine, outcome.chosen))
        outcome = choose_by_trial(engine, &driver, false);
    map_add(engine->arena, &engine->drivers, key, KEEP(engine->arena, struct shim_outcome, &outcome));
    return outcome;
}

struct shim_candidates find_all(struct engine *engine, const struct shim_request *request)
{
    if (!is_the_driver(&request->name))
        return shim_search_all(&engine->machine, request);
    struct shim_request driver = by_soname(engine, request);
    return choose_by_trial(engine, &driver, true).candidates;
}

// A stand-in takes the finder's choice, and tries no driver in a child process.
const struct shim_candidate *failed_driver(struct engine *engine, const struct shim_request *request,
                                           const struct shim_candidate *gets)
{
    bool is_stand_in = gets->verdict == SHIM_STAND_IN;
    if (!is_stand_in && (gets->verdict != SHIM_FIT || !is_doubtful_driver(&engine->machine, gets)))
        return NULL;
    struct shim_candidates tried = find_real(engine, request).candidates;
    FOR_EACH (const struct shim_candidate, driver, tried)
        if (is_stand_in ? driver->verdict == SHIM_FIT || driver->verdict == SHIM_FAILED
                        : shim_same_file(&driver->module.object.file, &gets->module.object.file))
            return driver->verdict == SHIM_FAILED ? driver : NULL;
    return NULL;
}

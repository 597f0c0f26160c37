#include "engine/gpus/forward.h"

#include "base/text.h"
#include "engine/diagnose.h"
#include "engine/driver.h"
#include "engine/gpus/fitness.h"
#include "engine/gpus/history.h"
#include "resolve/drivers.h"

static struct shim_request driver_request(struct engine *engine, const struct prediction *prediction)
{
    struct shim_name name = driver_name(engine);
    return request_in(prediction, NULL, &name);
}

static const char *usual_version(struct engine *engine, const struct prediction *prediction)
{
    struct shim_request request = driver_request(engine, prediction);
    const struct shim_candidate *usual = find_real(engine, &request).chosen;
    return !usual ? NULL : *usual->version ? usual->version : shim_kernel_module(&engine->machine);
}

struct shim_candidates newer_drivers(struct engine *engine, const struct prediction *prediction)
{
    struct shim_candidates newer = {0};
    struct shim_candidates drivers = forward_compatible_drivers(&engine->machine, &prediction->real);
    const char *usual = drivers.count ? usual_version(engine, prediction) : NULL;
    FOR_EACH (struct shim_candidate, driver, drivers)
        if (usual && shim_compare_versions(driver->version, usual) > 0)
            shim_push(engine->arena, &newer, driver);
    return newer;
}

struct need_for_driver {
    struct shim_arena *arena;
    struct gpu_files files;
    unsigned cuda_major; // that the processes depend on
    unsigned level;      // of the usual driver
};

static bool may_need_more(const struct need_for_driver *need)
{
    FOR_EACH (const struct gpu_file, file, need->files) {
        if (fitness_of(need->arena, file, 0, need->level).fate == FATE_RUNTIME_TOO_NEW)
            return true;
        FOR_EACH (const struct gpu_part, part, file->kernels.parts)
            FOR_EACH (const struct gpu_target, target, part->targets)
                if (level_for(target) > need->level)
                    return true;
    }
    return need->cuda_major > major_of(need->level);
}

static bool is_cured_by(const struct need_for_driver *need, const struct probe *probe)
{
    unsigned level = (unsigned)probe->api_version;
    if (need->cuda_major > major_of(need->level))
        return need->cuda_major <= major_of(level);
    FOR_EACH (const struct gpu_file, file, need->files)
        if (fitness_of(need->arena, file, probe->gpus[0].architecture, need->level).fate > FATE_UNKNOWN &&
            fitness_of(need->arena, file, probe->gpus[0].architecture, level).fate < FATE_UNKNOWN)
            return true;
    return false;
}

const struct shim_candidate *driver_needed_by(struct engine *engine, const struct predictions *predictions)
{
    struct shim_candidates drivers =
        predictions->count ? newer_drivers(engine, predictions->items[0]) : (struct shim_candidates){0};
    if (!drivers.count)
        return NULL;
    struct need_for_driver need = {
        engine->arena, gpu_files_in(engine, predictions),
        .level = level_of_driver(shim_leading_number(usual_version(engine, predictions->items[0])))};
    FOR_EACH (const struct prediction, prediction, *predictions)
        if (!prediction->process->is_other_process && majors_in(prediction).newest > need.cuda_major)
            need.cuda_major = majors_in(prediction).newest;
    if (!need.level || !may_need_more(&need))
        return NULL;
    FOR_EACH (const struct shim_candidate, driver, drivers) {
        if (!engine->workload->will_run && came_with_input(engine, driver))
            continue;
        const struct probe *probe = try_driver(engine, driver);
        if (probe_found_gpu(probe) && is_cured_by(&need, probe))
            return driver;
    }
    return NULL;
}

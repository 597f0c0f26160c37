#include "resolve/drivers.h"

#include "base/text.h"
#include "finder/discovery.h"

bool is_doubtful_driver(struct shim_machine *machine, const struct shim_candidate *driver)
{
    const char *kernel = shim_kernel_module(machine);
    return kernel && driver->module.object.platform == SHIM_HOST_PLATFORM &&
           !shim_equal(driver->version, kernel);
}

struct survey {
    struct shim_machine *machine;
    struct shim_request request;
    struct shim_candidates drivers;
};

static bool take_if_newer(const struct shim_place *place, void *context)
{
    struct survey *survey = context;
    struct shim_arena *arena = survey->machine->arena;
    const char *path = shim_path(arena, place->directory, survey->request.name.file);
    // Most are older, as in any container image, and their names tell.
    const char *version = shim_last_version(arena, shim_base_name(shim_os_real_path(arena, path)));
    if (place->is_untrusted || shim_compare_versions(version, shim_kernel_module(survey->machine)) <= 0)
        return false;
    struct shim_candidate *driver = shim_judge(survey->machine, &survey->request, path, place->origin);
    if (driver && driver->verdict == SHIM_FIT)
        shim_push(arena, &survey->drivers, driver);
    return false;
}

struct shim_candidates forward_compatible_drivers(struct shim_machine *machine,
                                                  const struct shim_process *process)
{
    struct shim_arena *arena = machine->arena;
    struct survey survey = {machine, .request.process = process};
    if (process->platform != SHIM_HOST_PLATFORM || !shim_kernel_module(machine) ||
        !shim_name_parse(arena, shim_driver_file(process->platform), &survey.request.name))
        return survey.drivers;
    struct shim_discovery discovery = {machine, process->platform, .for_driver = true, take_if_newer,
                                       .context = &survey};
    if (process->program)
        shim_discover(&discovery, SHIM_PREFIX_WITH_DRIVER,
                      shim_directory_of(arena, shim_directory_of(arena, process->program->path)));
    shim_discover(&discovery, SHIM_FORWARD_DRIVERS, "");
    return survey.drivers;
}

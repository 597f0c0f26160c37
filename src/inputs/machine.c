#include "inputs/machine.h"

#include "base/text.h"
#include "finder/search.h"

struct survey {
    struct shim_machine machine;
    struct shim_process process;
    struct map has_stem; // whether the finder met a file of any version
};

// Most libraries are absent in every version, and one search for any version tells.
static bool may_be_installed(struct survey *survey, const struct shim_name *name)
{
    static const bool answers[] = {false, true};
    struct shim_arena *arena = survey->machine.arena;
    if (shim_is_dll(name->file))
        return true;
    if (!map_get(&survey->has_stem, name->stem)) {
        struct shim_request any = {.process = &survey->process};
        shim_name_parse(arena, shim_file_name(arena, SHIM_HOST_PLATFORM, name->stem, ""), &any.name);
        map_add(arena, &survey->has_stem, name->stem,
                &answers[shim_search(&survey->machine, &any, NULL, NULL).candidates.count > 0]);
    }
    // The loader's own places are asked for whole names only.
    struct shim_places places = shim_loader_order(&survey->machine, &survey->process, NULL, name->file);
    FOR_EACH (const struct shim_place, place, places)
        if (shim_exists(arena, place->file))
            return true;
    return *(const bool *)map_get(&survey->has_stem, name->stem);
}

struct shim_candidates installed_libraries(struct shim_arena *arena)
{
    struct shim_candidates found = {0};
    struct survey survey = {
        {.arena = arena},
        .process = {SHIM_HOST_PLATFORM, .library_path = shim_os_variable(arena, HOST_SYSTEM->path_variable)}};
    struct shim_names names = shim_known_names(arena, SHIM_HOST_PLATFORM);
    FOR_EACH (const struct shim_name, name, names) {
        if (name->library->traits & SHIM_WITH_DRIVER || !may_be_installed(&survey, name))
            continue;
        struct shim_request request = {*name, .process = &survey.process};
        const struct shim_candidate *chosen = shim_search(&survey.machine, &request, NULL, NULL).chosen;
        if (chosen)
            shim_push(arena, &found, chosen);
    }
    return found;
}

void add_machine(struct workload *workload)
{
    struct process *process = add_program(workload, NULL);
    // A stale copy of one of the driver's other libraries fails for every program.
    struct shim_names names = shim_known_names(workload->arena, SHIM_HOST_PLATFORM);
    FOR_EACH (const struct shim_name, name, names)
        if (name->library->traits & SHIM_WITH_DRIVER)
            add_opened_name(workload->arena, process, (struct opened_name){.name = name->file});
    workload->installed = installed_libraries(workload->arena);
    FOR_EACH (const struct shim_candidate, library, workload->installed)
        add_library(workload, library->module.path)->may_open_driver = false;
}

#include "finder/process.h"

#include "base/text.h"

const struct shim_module *shim_module_at(const struct shim_process *process, const void *address)
{
    FOR_EACH (const struct shim_module, module, process->modules)
        if ((uintptr_t)address >= module->start && (uintptr_t)address < module->end)
            return module;
    return NULL;
}

const struct shim_module *shim_loaded_as(const struct shim_process *process, const char *name)
{
    FOR_EACH (const struct shim_module, module, process->modules)
        if (shim_equal(module->object.soname, name) ||
            (shim_is_dll(name) && shim_equal_any_case(shim_base_name(module->path), name)) ||
            (module->parent && shim_equal(shim_base_name(module->path), name)))
            return module;
    return NULL;
}

bool shim_suits_modules(struct shim_arena *arena, const struct shim_modules *modules,
                        const struct shim_name *name)
{
    uint32_t majors = 0;
    FOR_EACH (const struct shim_module, module, *modules)
        majors |= shim_cuda_majors(arena, &module->object);
    unsigned major = shim_leading_number(name->version);
    return !majors || !(name->library->traits & SHIM_NUMBERED_AS_CUDA) || (major < 32 && majors >> major & 1);
}

static bool names_library(struct shim_arena *arena, const struct shim_strings *files,
                          const struct shim_name *name)
{
    struct shim_name needed;
    FOR_EACH (const char, file, *files)
        if (shim_name_parse(arena, file, &needed) && shim_equal(needed.stem, name->stem) &&
            shim_versions_agree(name, &needed))
            return true;
    return false;
}

struct shim_modules shim_needers_of(struct shim_arena *arena, const struct shim_process *process,
                                    const struct shim_name *name)
{
    struct shim_modules needers = {0};
    FOR_EACH (const struct shim_module, module, process->modules)
        if (names_library(arena, &module->object.needed, name) ||
            names_library(arena, &module->object.delayed, name))
            shim_push(arena, &needers, module);
    return needers;
}

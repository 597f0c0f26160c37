// A cluster's module system: Lmod or Environment Modules.
#include "report/install/ways.h"

#include "os/paths.h"

// The newest version of the module that starts as `wanted` does, as NAME/VERSION; or NULL.
static const char *newest_in(struct shim_arena *arena, const char *directory, const char *module,
                             const char *wanted)
{
    const char *newest = NULL;
    struct shim_texts names = shim_os_list(arena, directory, "*");
    FOR_EACH (const char, name, names) {
        struct shim_texts files = shim_equal_any_case(name, module)
                                      ? shim_os_list(arena, shim_path(arena, directory, name), "[0-9]*")
                                      : (struct shim_texts){0};
        FOR_EACH (const char, file, files) {
            const char *full = shim_path(arena, name, shim_replace(arena, file, ".lua", ""));
            if (shim_is_version_prefix(wanted, shim_copy_part(arena, file, strspn(file, "0123456789."))) &&
                (!newest || shim_compare_versions(full, newest) > 0))
                newest = full;
        }
    }
    return newest;
}

static const char *module_for(const struct order *order, const struct shim_name *name)
{
    struct shim_arena *arena = order->arena;
    bool is_toolkits = shim_is_in_toolkit(name);
    const char *wanted = !is_toolkits ? name->version
                         : needs_its_minor(order)
                             ? shim_format(arena, "%u.%u", order->cuda_major, order->cuda_minor)
                             : shim_format(arena, "%u", order->cuda_major);
    const char *head = name->library->released_with ? name->library->released_with : name->stem;
    struct shim_texts directories = shim_split(arena, shim_os_variable(arena, "MODULEPATH"), ":");
    FOR_EACH (const char, directory, directories) {
        const char *module = newest_in(arena, directory, is_toolkits ? "cuda" : head, wanted);
        if (module)
            return module;
    }
    return NULL;
}

// Loading a module unloads its other version.
static bool has_other_version_loaded(struct shim_arena *arena, const char *module)
{
    struct shim_texts loaded = shim_split(arena, shim_os_variable(arena, "LOADEDMODULES"), ":");
    const char *start = shim_copy_part(arena, module, strcspn(module, "/") + 1);
    FOR_EACH (const char, other, loaded)
        if (shim_starts_with(other, start) && !shim_equal(other, module))
            return true;
    return false;
}

const char *from_modules(const struct order *order)
{
    struct shim_texts words = {0};
    FOR_EACH (const struct fault, fault, *order->faults) {
        const char *module = module_for(order, &fault->name);
        if (!module || has_other_version_loaded(order->arena, module))
            return NULL;
        shim_push_new(order->arena, &words, pasted(order->arena, module));
    }
    return shim_format(order->arena, "module load %s", shim_join(order->arena, &words, " "));
}

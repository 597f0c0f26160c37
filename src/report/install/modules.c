// A cluster's module system: Lmod or Environment Modules.
#include "report/install/ways.h"

#include "os/paths.h"

// The newest version of the module that starts as `wanted` does, as NAME/VERSION; or NULL.
static const char *newest_in(struct shim_arena *arena, const char *directory, const char *module,
                             const char *wanted)
{
    const char *newest = NULL;
    struct shim_strings names = shim_os_list(arena, directory, "*");
    FOR_EACH (const char, name, names) {
        struct shim_strings files = shim_equal_any_case(name, module)
                                        ? shim_os_list(arena, shim_path(arena, directory, name), "[0-9]*")
                                        : (struct shim_strings){0};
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
    const char *main_library = name->library->released_with ? name->library->released_with : name->stem;
    struct shim_strings directories = shim_split(arena, shim_os_variable(arena, "MODULEPATH"), ":");
    FOR_EACH (const char, directory, directories) {
        const char *module = newest_in(arena, directory, is_toolkits ? "cuda" : main_library, wanted);
        if (module)
            return module;
    }
    return NULL;
}

// Loading a module unloads its other version.
static bool has_other_version_loaded(struct shim_arena *arena, const char *module)
{
    struct shim_strings loaded = shim_split(arena, shim_os_variable(arena, "LOADEDMODULES"), ":");
    const char *start = shim_copy_part(arena, module, strcspn(module, "/") + 1);
    FOR_EACH (const char, other, loaded)
        if (shim_starts_with(other, start) && !shim_equal(other, module))
            return true;
    return false;
}

const char *from_modules(const struct order *order)
{
    struct shim_strings words = {0};
    FOR_EACH (const struct failure, failure, *order->failures) {
        const char *module = module_for(order, &failure->name);
        if (!module || has_other_version_loaded(order->arena, module))
            return NULL;
        shim_push_new(order->arena, &words, pasted(order->arena, module));
    }
    return shim_format(order->arena, "module load %s", shim_join(order->arena, &words, " "));
}

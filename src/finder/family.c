#include "finder/family.h"

#include "base/text.h"

// Upgrades leave the files of older releases behind.
static bool precedes(const void *a, const void *b, const void *release)
{
    if (shim_ends_with(a, release) != shim_ends_with(b, release))
        return shim_ends_with(a, release);
    return shim_compare_versions(a, b) > 0;
}

// One directory may hold cuDNN 8 and 9. A DLL's number may go on with the minor version.
static bool is_of_another_major(struct shim_arena *arena, const struct shim_module *main_library,
                                const char *file)
{
    struct shim_name own;
    struct shim_name member;
    return shim_name_parse(arena,
                           main_library->object.soname ? main_library->object.soname
                                                       : shim_base_name(main_library->path),
                           &own) &&
           shim_name_parse(arena, file, &member) && *member.version &&
           strncmp(member.version, own.version, strcspn(own.version, ".")) != 0;
}

struct shim_modules shim_family_of(struct shim_arena *arena, const struct shim_library *library,
                                   const struct shim_candidate *main_library, const char *pattern)
{
    struct shim_modules members = {0};
    struct shim_strings sonames = {0};
    if (!pattern)
        return members;
    const char *directory = shim_directory_of(arena, shim_os_real_path(arena, main_library->module.path));
    struct shim_strings files = shim_os_list(arena, directory, pattern);
    shim_sort(&files, precedes, main_library->version);
    FOR_EACH (const char, file, files) {
        const char *release = shim_last_version(arena, file);
        if (library->traits & SHIM_WITH_DRIVER
                ? *main_library->version && shim_match("[0-9][0-9][0-9].*", release) &&
                      !shim_equal(release, main_library->version)
                : is_of_another_major(arena, &main_library->module, file))
            continue;
        struct shim_module *member = shim_alloc(arena, sizeof *member);
        if (!member)
            break;
        *member =
            (struct shim_module){.path = shim_path(arena, directory, file), .parent = &main_library->module};
        struct shim_object *object = &member->object;
        if (shim_object_read(arena, member->path, NULL, object) || !object->is_library ||
            object->platform != main_library->module.object.platform)
            continue;
        // TensorRT's parts have a SONAME that warns against linking to them.
        if (!object->soname || strchr(object->soname, '/') || !strchr(object->soname, '.'))
            object->soname = file;
        if (shim_push_new(arena, &sonames, object->soname))
            shim_push(arena, &members, member);
    }
    return members;
}

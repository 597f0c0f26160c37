#include "os/paths.h"

static const char *with_extension(struct shim_arena *arena, const char *path)
{
    static const char *const extensions[] = {"", ".exe", ".com", ".bat", ".cmd"};
    for (size_t i = strchr(shim_base_name(path), '.') ? 0 : 1; i < COUNT(extensions); i++) {
        const char *file = shim_format(arena, "%s%s", path, extensions[i]);
        if (shim_os_stat(arena, file).kind == SHIM_FILE_REGULAR)
            return file;
    }
    return NULL;
}

const char *find_program(struct shim_arena *arena, const char *name)
{
    struct shim_strings directories =
        shim_split(arena, strpbrk(name, "/\\:") ? NULL : shim_os_variable(arena, "PATH"), ";");
    FOR_EACH (const char, directory, directories) {
        const char *file =
            *directory
                ? with_extension(arena, shim_path(arena, shim_replace(arena, directory, "\"", ""), name))
                : NULL;
        if (file)
            return file;
    }
    return with_extension(arena, name);
}

bool starts_privileged(const char *program)
{
    (void)program;
    return false;
}

bool is_superuser(void)
{
    return false;
}

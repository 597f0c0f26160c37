#include "os/paths.h"

bool is_directory(struct shim_arena *arena, const char *path)
{
    return shim_os_stat(arena, path).kind == SHIM_FILE_DIRECTORY;
}

const char *tidy_path(struct shim_arena *arena, const char *path)
{
    struct shim_strings steps = {0};
    for (bool goes_on = true; goes_on;) {
        const char *directory = shim_directory_of(arena, path);
        shim_push(arena, &steps, shim_base_name(path));
        goes_on = !shim_equal(directory, path) && !shim_exists(arena, directory);
        path = directory;
    }
    path = shim_os_real_path(arena, path);
    while (steps.count) {
        const char *step = steps.items[--steps.count];
        if (!shim_match("|.", step))
            path = shim_equal(step, "..") ? shim_directory_of(arena, path) : shim_path(arena, path, step);
    }
    return path;
}

bool is_inside(const char *path, const char *directory)
{
    return shim_starts_with(path, directory) &&
           (shim_ends_with(directory, "/") || strchr("/", path[strlen(directory)]));
}

const char *relative_path(struct shim_arena *arena, const char *from, const char *to)
{
    struct shim_strings steps = {0};
    for (; !is_inside(to, from) && *shim_base_name(from) && strchr(from, '/');
         from = shim_directory_of(arena, from))
        shim_push(arena, &steps, "..");
    if (!is_inside(to, from))
        return to;
    if (!shim_equal(from, to))
        shim_push(arena, &steps, to + strlen(shim_path(arena, from, "")));
    return steps.count ? shim_join(arena, &steps, "/") : ".";
}

const char *path_from(struct shim_arena *arena, const char *directory, const char *path)
{
    return shim_os_is_absolute(path) ? path : shim_path(arena, directory, path);
}

const char *identity_of(struct shim_arena *arena, const struct shim_file_info *file)
{
    enum {
        DIGIT_BITS = 6
    };
    char key[sizeof "12345678901/12345678901"];
    char *end = key;
    // This is asked for each file of an environment, and printf would show in the time.
    for (uint64_t rest = file->device; rest; rest >>= DIGIT_BITS)
        *end++ = (char)('0' + rest % (1 << DIGIT_BITS));
    *end++ = '/';
    for (uint64_t rest = file->inode; rest; rest >>= DIGIT_BITS)
        *end++ = (char)('0' + rest % (1 << DIGIT_BITS));
    return shim_copy_part(arena, key, (size_t)(end - key));
}

#include "resolve/sites.h"

#include "base/text.h"
#include "os/paths.h"

struct shim_strings directories_quoted_in(struct shim_arena *arena, const char *line)
{
    struct shim_strings directories = {0};
    struct shim_strings parts = shim_split(arena, line, "\"'");
    FOR_EACH (const char, part, parts) {
        const char *path = shim_replace(arena, part, "\\\\", "\\");
        if (part_at % 2 && shim_os_is_absolute(path) && is_directory(arena, path))
            shim_push(arena, &directories, shim_os_real_path(arena, path));
    }
    return directories;
}

struct added_paths paths_added_by(struct shim_arena *arena, const char *site, const char *line)
{
    return (struct added_paths){
        directories_quoted_in(arena, shim_match("import *addsitedir(*", line) ? line : NULL),
        shim_match("|#*|import *|import\t*", line) ? NULL : path_from(arena, site, line)};
}

bool holds_wheels(struct shim_arena *arena, const char *directory)
{
    return shim_os_list(arena, directory, "nvidia|*.dist-info").count > 0;
}

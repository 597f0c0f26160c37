#include "inputs/hook.h"

#include "base/text.h"
#include "inputs/manifest.h"
#include "inputs/text_file.h"

#include <string.h>

bool has_hook(struct shim_arena *arena, const char *site)
{
    struct shim_strings lines;
    read_lines(arena, shim_path(arena, site, HOOK_PATH_FILE), &lines);
    FOR_EACH (const char, line, lines)
        if (shim_match("import *" BUNDLED_DIRECTORY "*", line))
            return shim_exists(arena, shim_path(arena, site, BUNDLED_DIRECTORY "/" HOOK_CODE));
    return false;
}

// An earlier release's hook loads libraries by their paths, which stand in it as b"...". Bundling again must
// still find them. Returns whether it is such a hook.
static bool remember_places_in(struct workload *workload, const char *text)
{
    struct shim_arena *arena = workload->arena;
    struct shim_strings variables = {0};
    const char *first = text ? strstr(text, "b\"") : NULL;
    for (const char *at = first; at; at = strstr(at + strlen("b\""), "b\"")) {
        const char *literal = shim_copy_part(arena, at + strlen("b\""), strcspn(at + strlen("b\""), "\""));
        const char *path =
            unescaped(arena, shim_replace(arena, shim_replace(arena, literal, "%", "%25"), "\\x", "%"));
        if (path && shim_os_is_absolute(path) && !strchr(path, '\n') &&
            shim_is_nvidias(arena, shim_base_name(path)))
            shim_push(arena, &variables,
                      shim_format(arena, "LD_LIBRARY_PATH=%s", shim_directory_of(arena, path)));
    }
    remember_variables(workload, variables);
    return text && strstr(text, "ctypes.CDLL");
}

const char *hook_of(struct workload *workload, const struct python *python)
{
    struct shim_arena *arena = workload->arena;
    FOR_EACH (const char, site, python->sites) {
        if (!has_hook(arena, site))
            continue;
        const char *directory = shim_path(arena, site, BUNDLED_DIRECTORY);
        const char *code = shim_path(arena, directory, HOOK_CODE);
        remember_variables(workload, remembered_in(arena, directory));
        if (remember_places_in(workload, shim_read_whole(arena, code, LARGEST_TEXT_FILE, NULL)))
            shim_push_new(arena, &workload->outdated, code);
        if (!is_edited(arena, python->root, code))
            return directory;
        add_unknown(
            workload,
            shim_format(arena,
                        "%s has been edited, so it was taken to do nothing; delete it, and bundle again",
                        code));
    }
    return NULL;
}

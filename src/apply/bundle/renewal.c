// For a moment, each file is a link through one more link, `now`, which leads to a directory of the old files
// and then to one of the new.
#include "apply/bundle/renewal.h"

#include "apply/bundle/ledger.h"
#include "os/files.h"
#include "os/paths.h"

#define RENEWAL "cudashim-renewal"

static const char *in_renewal(const struct bundle *bundle, const char *name)
{
    return shim_format(bundle->arena, "%s/" RENEWAL "/%s", bundle->root, name);
}

static bool replace_by_link(const struct bundle *bundle, const char *path, const char *target)
{
    return create_link(bundle->arena, in_renewal(bundle, "next"), target) &&
           move_file(bundle->arena, in_renewal(bundle, "next"), path);
}

// Leaves the files that `now` leads to, whichever those are.
static void finish_renewal(const struct bundle *bundle)
{
    static const char *const directories[] = {"old", "new", ""};
    struct shim_arena *arena = bundle->arena;
    if (!is_directory(arena, in_renewal(bundle, "")) ||
        link_target(arena, shim_path(arena, bundle->root, RENEWAL)))
        return;
    FOR_EACH (const struct record, record, bundle->earlier.records) {
        const char *path = shim_path(arena, bundle->root, record->path);
        const char *target = link_target(arena, path);
        if (!target || !shim_match("*" RENEWAL "/now/*", target))
            continue;
        const char *file = in_renewal(bundle, shim_path(arena, "now", shim_base_name(target)));
        remove_file(arena, in_renewal(bundle, "next"));
        if (!create_hard_link(arena, in_renewal(bundle, "next"), file) ||
            !move_file(arena, in_renewal(bundle, "next"), path))
            return;
    }
    for (size_t i = 0; i < COUNT(directories); i++) {
        const char *directory = in_renewal(bundle, directories[i]);
        struct shim_strings names = link_target(arena, directory)
                                        ? (struct shim_strings){0}
                                        : shim_os_list(arena, directory, "[0-9]*|now|next");
        FOR_EACH (const char, name, names)
            remove_file(arena, shim_path(arena, directory, name));
        remove_directory(arena, directory);
    }
}

void clear_away_interrupted_work(const struct bundle *bundle)
{
    struct shim_arena *arena = bundle->arena;
    finish_renewal(bundle);
    FOR_EACH (const struct record, record, bundle->earlier.records) {
        const char *path = shim_path(arena, bundle->root, record->path);
        if (is_inside(shim_os_real_path(arena, shim_directory_of(arena, path)), bundle->root))
            remove_file(arena, partial_name(arena, path));
    }
    remove_file(arena, partial_name(arena, shim_path(arena, bundle->root, MANIFEST_NAME)));
}

bool renew_together(const struct bundle *bundle, const struct shim_strings *paths)
{
    struct shim_arena *arena = bundle->arena;
    bool is_done = create_directory(arena, in_renewal(bundle, "")) &&
                   create_directory(arena, in_renewal(bundle, "old")) &&
                   create_directory(arena, in_renewal(bundle, "new")) &&
                   create_link(arena, in_renewal(bundle, "now"), "old");
    FOR_EACH (const char, path, *paths)
        is_done = is_done &&
                  create_hard_link(arena, in_renewal(bundle, shim_format(arena, "old/%zu", path_at)), path) &&
                  create_hard_link(arena, in_renewal(bundle, shim_format(arena, "new/%zu", path_at)),
                                   partial_name(arena, path));
    FOR_EACH (const char, path, *paths)
        is_done = is_done &&
                  replace_by_link(bundle, path,
                                  relative_path(arena, shim_directory_of(arena, path),
                                                in_renewal(bundle, shim_format(arena, "now/%zu", path_at))));
    is_done = is_done && replace_by_link(bundle, in_renewal(bundle, "now"), "new");
    finish_renewal(bundle);
    for (size_t i = 0; is_done && i < paths->count; i++)
        remove_file(arena, partial_name(arena, paths->items[i]));
    return is_done;
}

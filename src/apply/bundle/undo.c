#include "apply/bundle/ledger.h"

#include "finder/discovery.h"
#include "inputs/hook.h"
#include "os/files.h"
#include "os/paths.h"

#include <errno.h>

struct removal {
    const struct bundle *bundle;
    bool dry_run, complains;
    struct deeds *deeds;
    struct shim_strings kept; // paths
};

static bool keep(struct removal *removal, const char *path, const char *reason)
{
    struct shim_arena *arena = removal->bundle->arena;
    shim_push(arena, &removal->kept, path);
    if (reason && removal->complains)
        shim_push(arena, &removal->deeds->failures,
                  shim_format(arena, "kept '%s': %s; remove it yourself, then undo again", path, reason));
    return false;
}

void remove_compiled_hook(struct shim_arena *arena, const char *directory)
{
    const char *cache = shim_path(arena, directory, "__pycache__");
    if (!shim_equal(shim_base_name(directory), BUNDLED_DIRECTORY) || link_target(arena, cache))
        return;
    struct shim_strings files = shim_expand(arena, cache, "__init__.*.pyc", "");
    FOR_EACH (const char, file, files)
        remove_file(arena, file);
    remove_directory(arena, cache);
}

// Python would complain at every start of a path file whose hook has gone.
static bool is_needed_by_kept_file(const struct removal *removal, const char *entry)
{
    struct shim_arena *arena = removal->bundle->arena;
    FOR_EACH (const char, kept, removal->kept)
        if (is_inside(kept, entry) ||
            (shim_equal(shim_base_name(kept), HOOK_PATH_FILE) &&
             is_inside(entry, shim_path(arena, shim_directory_of(arena, kept), BUNDLED_DIRECTORY))))
            return true;
    return false;
}

// Returns whether the record is done with.
static bool remove_record(struct removal *removal, const struct record *record, const char *path)
{
    const struct bundle *bundle = removal->bundle;
    struct shim_arena *arena = bundle->arena;
    const char *directory = shim_directory_of(arena, path);
    if (!shim_exists(arena, directory))
        return true;
    if (!is_inside(shim_os_real_path(arena, directory), bundle->root))
        return !is_taken(arena, path) ||
               keep(removal, path, "a link leads from there out of the application");
    if (!is_taken(arena, path))
        return true;
    if (!is_ours(bundle, path))
        return keep(removal, path, "it has changed since it was added");
    if (is_needed_by_kept_file(removal, path))
        return keep(removal, path, NULL);
    bool is_folder = record->kind == ENTRY_DIRECTORY;
    if (!removal->dry_run && is_folder)
        remove_compiled_hook(arena, path);
    if (!removal->dry_run && !(is_folder ? remove_directory(arena, path) : remove_file(arena, path))) {
        const char *reason = strerror(errno);
        // A directory that others have put their files into is theirs now.
        return (is_folder && shim_os_list(arena, path, "*").count) || keep(removal, path, reason);
    }
    add_deed(arena, removal->deeds, removal->dry_run ? "would remove" : "removed", path, "");
    return true;
}

struct records remove_records(const struct bundle *bundle, const struct records *records, bool dry_run,
                              bool complains, struct deeds *deeds)
{
    struct removal removal = {bundle, dry_run, complains, .deeds = deeds};
    struct map handled = {0};
    struct records left = {0};
    for (size_t i = records->count; i > 0; i--) {
        const struct record *record = records->items[i - 1];
        const char *path = shim_path(bundle->arena, bundle->root, record->path);
        if (map_add(bundle->arena, &handled, path, record) && !remove_record(&removal, record, path))
            shim_push(bundle->arena, &left, record);
    }
    return left;
}

struct deeds undo_bundle(const struct bundle *bundle, bool dry_run)
{
    struct shim_arena *arena = bundle->arena;
    struct deeds deeds = {0};
    const char *manifest = shim_path(arena, bundle->root, MANIFEST_NAME);
    if (!is_taken(arena, manifest))
        shim_push(arena, &deeds.done, "nothing to undo");
    else if (!remove_records(bundle, &bundle->earlier.records, dry_run, true, &deeds).count && !dry_run &&
             !remove_file(arena, manifest))
        keep(&(struct removal){bundle, .complains = true, &deeds}, manifest, strerror(errno));
    return deeds;
}

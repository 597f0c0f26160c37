#include "inputs/tree.h"

#include "os/files.h"
#include "os/paths.h"

struct listing {
    const struct tree_walk *walk;
    struct shim_arena *arena;
    const char *directory;
    struct shim_strings files, directories, links;
    bool has_entries;
};

static void sort_entry(const char *name, enum shim_file_kind kind, void *context)
{
    struct listing *listing = context;
    struct shim_arena *arena = listing->arena;
    listing->has_entries = true;
    bool as_file = kind != SHIM_FILE_DIRECTORY && listing->walk->may_be_compiled(name);
    bool as_directory = kind != SHIM_FILE_REGULAR && listing->walk->may_enter(name);
    if (!as_file && !as_directory)
        return;
    const char *path = shim_path(arena, listing->directory, name);
    bool may_be_link = kind == SHIM_FILE_ABSENT;
    if (may_be_link)
        kind = shim_os_stat(arena, path).kind;
    if (kind == SHIM_FILE_REGULAR && as_file)
        shim_push(arena, &listing->files, path);
    else if (kind == SHIM_FILE_DIRECTORY && as_directory)
        shim_push(arena, may_be_link && link_target(arena, path) ? &listing->links : &listing->directories,
                  path);
}

static bool can_be_listed(struct shim_arena *arena, const char *directory)
{
    intptr_t handle = shim_os_open(arena, directory);
    if (handle != -1)
        shim_os_close(handle);
    return handle != -1;
}

static void leave_out(struct tree_walk *walk, const char *directory, const char *reason)
{
    enum {
        MOST_NAMED = 8
    };
    if (walk->workload->unknowns.count < MOST_NAMED)
        add_unknown(walk->workload,
                    shim_format(walk->workload->arena, "%s was not examined: %s", directory, reason));
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by DEEPEST_DIRECTORY
static void enter(struct tree_walk *walk, const char *directory, int depth, size_t *count)
{
    struct shim_arena *arena = walk->workload->arena;
    if (depth > DEEPEST_DIRECTORY || ++*count > MOST_DIRECTORIES) {
        leave_out(walk, directory, "it lies past cudashim's limits on the depth and number of directories");
        return;
    }
    // An environment has 100,000 names, and none of them need outlive its directory.
    struct shim_arena scratch = shim_scratch(arena);
    struct listing listing = {walk, &scratch, .directory = directory};
    shim_os_visit(&scratch, directory, sort_entry, &listing);
    if (!listing.has_entries && !can_be_listed(&scratch, directory))
        leave_out(walk, directory, "it cannot be listed");
    shim_put_in_order(&listing.files);
    FOR_EACH (const char, file, listing.files)
        shim_push(arena, &walk->files, shim_copy(arena, file));
    // Only a link can lead in a circle.
    FOR_EACH (const char, link, listing.links) {
        struct shim_file_info info = shim_os_stat(&scratch, link);
        if (walk->root && !is_inside(shim_os_real_path(&scratch, link), walk->root))
            leave_out(walk, link, "it is a link that leads out of the folder");
        if (walk->follows_links &&
            !is_inside(shim_os_real_path(&scratch, directory), shim_os_real_path(&scratch, link)) &&
            map_add(arena, &walk->entered, identity_of(arena, &info), walk))
            shim_push(&scratch, &listing.directories, link);
    }
    shim_put_in_order(&listing.directories);
    FOR_EACH (const char, inner, listing.directories)
        enter(walk, inner, depth + 1, count);
    shim_arena_release(&scratch);
}

void walk_tree(struct tree_walk *walk, const char *directory)
{
    size_t count = 0;
    enter(walk, directory, 0, &count);
}

const char *library_name(const struct shim_module *library)
{
    return library->object.soname ? library->object.soname : shim_base_name(library->path);
}

bool imports_any(struct shim_arena *arena, const char *path, bool (*is_wanted)(const char *symbol))
{
    struct shim_symbol_filter filter = {.imports = true, .keep = is_wanted};
    struct shim_object object;
    return !shim_object_read(arena, path, &filter, &object) && object.imports.count;
}

bool is_program(const struct shim_object *object)
{
    return !object->is_library || (object->interpreter && !object->soname);
}

bool is_broken_library(enum shim_defect defect)
{
    return defect == SHIM_TRUNCATED || defect == SHIM_DAMAGED;
}

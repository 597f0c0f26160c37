// A library that has been loaded by its path is given to whoever then asks for its SONAME. Nothing goes into
// the global scope, where it would take the calls of code that has its own copy.
#include "follower/supply.h"

#include "follower/empty_library.h"
#include "follower/follower.h"
#include "follower/missed.h"
#include "os/atomic.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

// Paths that stay for good, as the libraries do.
struct kept_path {
    void *next;
    char path[];
};

static void *supplied, *handed_on;

static const char *listed_in(void **list, const char *path)
{
    for (struct kept_path *kept = SHIM_LOAD(list); kept; kept = SHIM_LOAD(&kept->next))
        if (shim_equal(kept->path, path))
            return kept->path;
    return NULL;
}

// NULL if memory has run out.
static const char *keep_in(void **list, const char *path)
{
    struct kept_path *added = listed_in(list, path) ? NULL : calloc(1, sizeof *added + strlen(path) + 1);
    if (added)
        memcpy(added->path, path, strlen(path) + 1);
    for (void **end = list; added && !SHIM_CLAIM(end, added);)
        end = &((struct kept_path *)SHIM_LOAD(end))->next;
    return listed_in(list, path); // NOLINT(clang-analyzer-unix.Malloc): the list owns it
}

bool has_supplied(void)
{
    return SHIM_LOAD(&supplied) != NULL;
}

bool was_supplied(const char *path)
{
    return listed_in(&supplied, path) != NULL;
}

struct supplier {
    struct shim_arena *arena;
    struct resolution *resolution;
    int mode;
    struct shim_strings visited;
    struct shim_strings scoped; // the files that the rest must bind to, though their names lead elsewhere or
                                // nobody names them
};

static bool open_in_scope(const struct supplier *supplier, const char *path, int binding)
{
    int mode = binding | (supplier->mode & RTLD_DEEPBIND) | RTLD_LOCAL;
    struct shim_strings paths = {0};
    shim_push(supplier->arena, &paths, path);
    shim_push_all(supplier->arena, &paths, &supplier->scoped);
    return paths.count > 1 ? load_empty_library(supplier->arena, NULL, &paths, mode)
                           : find_dlopen()(path, mode) != NULL;
}

static void *handle_of(const char *name)
{
    void *library = find_dlopen()(name, RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        dlclose(library);
    return library;
}

// Has the needers of the name get the file, which is loaded. Its SONAME may be another, such as a wheel's
// hashed one. And another thread may have loaded another copy meanwhile.
static void give_to_needers(struct supplier *supplier, const struct resolved *resolved)
{
    const char *path = resolved->choice->file;
    if (!resolved->choice->is_scoped && !shim_equal(resolved->result->object.soname, resolved->name))
        load_empty_library(supplier->arena, resolved->name,
                           &(struct shim_strings){.items = &path, .count = 1}, RTLD_LAZY);
    else if (resolved->choice->is_scoped || handle_of(resolved->name) != handle_of(path))
        shim_push(supplier->arena, &supplier->scoped, path);
}

// Loads one file of the walk. Returns false if it was chosen and does not load.
static bool load_file(struct supplier *supplier, const struct resolved *resolved)
{
    const struct walk *walk = &supplier->resolution->walk;
    const char *path = resolved->result->path;
    bool is_chosen = resolved->choice && resolved->choice->file;
    bool is_new = is_chosen && !handle_of(path);
    // Marked first, since another thread may find it loaded at once.
    if (is_new)
        keep_in(&supplied, path);
    // Another library may count on the opener's tree for some of its symbols.
    bool is_loaded =
        open_in_scope(supplier, path, is_chosen ? supplier->mode & (RTLD_LAZY | RTLD_NOW) : RTLD_LAZY);
    const char *error = is_loaded ? NULL : dlerror();
    if (shim_switch(supplier->arena, "CUDASHIM_DEBUG"))
        shim_os_report(shim_format(supplier->arena, "cudashim: %s: %s, for %s: %s\n", resolved->name, path,
                                   walk->load.name,
                                   is_loaded ? "loaded ahead"
                                   : error   ? error
                                             : "no room"));
    if (is_chosen && !is_loaded)
        shim_push(supplier->arena, &supplier->resolution->rejected, path);
    else if (is_chosen && resolved != walk->root)
        give_to_needers(supplier, resolved);
    return is_loaded || !is_chosen;
}

// Loaded by itself, a library would not have the run paths of those above it to find its dependencies by, and
// might take the system's libstdc++ where they have their own. So those go first, each from where it would
// have come. NOLINTNEXTLINE(misc-no-recursion): each name is visited once, below one of NVIDIA's libraries
static bool load_tree(struct supplier *supplier, const struct resolved *resolved)
{
    if (!resolved || !resolved->result || resolved->is_loaded ||
        !shim_push_new(supplier->arena, &supplier->visited, resolved->name) || supplier->arena->failed)
        return true;
    FOR_EACH (const char, needed, resolved->result->object.needed)
        if (!load_tree(supplier, resolved_as(&supplier->resolution->walk, needed)))
            return false;
    return load_file(supplier, resolved);
}

const char *supply(struct resolution *resolution, int mode)
{
    const struct walk *walk = &resolution->walk;
    struct supplier supplier = {walk->view->machine->arena, resolution, .mode = mode};
    struct choices choices = choices_made(walk);
    const struct resolved *root = walk->root;
    const char *path = root && root->choice ? root->choice->file : NULL;
    const struct resolved *unresolved = first_unresolved(walk);
    // The loader's message may name a library that we have found, rather than what is really missing.
    if (resolution->missed || (unresolved && unresolved != root && choices.count))
        note_missed(resolution->missed ? resolution->missed : unresolved->name);
    // What is loaded stays, and would reach later code. So nothing is, for a call that will fail anyway.
    if (unresolved && unresolved != root)
        return walk->load.name;
    for (int is_scoped = 1; is_scoped >= 0; is_scoped--)
        FOR_EACH (const struct choice, choice, choices)
            if (choice->is_scoped == is_scoped && !load_tree(&supplier, resolved_as(walk, choice->name)))
                return NULL;
    if (supplier.scoped.count && root && !path)
        open_in_scope(&supplier, root->result->path, mode & (RTLD_LAZY | RTLD_NOW));
    // A name with no version, or with a hash, is not the SONAME. The path leads to the library in any case.
    path = path && !supplier.arena->failed ? keep_in(&handed_on, path) : NULL;
    return path ? path : walk->load.name;
}

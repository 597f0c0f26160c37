// A library that has been loaded by its path is given to whoever then asks for its SONAME.
#include "follower/opening.h"

#include "base/text.h"
#include "follower/missed.h"
#include "os/atomic.h"
#include "os/linking.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>

// What we have loaded, which stays for good.
struct supplied {
    void *next;
    char path[];
};
static void *first_supplied;

bool was_supplied(const char *path)
{
    for (struct supplied *file = SHIM_LOAD(&first_supplied); file; file = SHIM_LOAD(&file->next))
        if (shim_equal(file->path, path))
            return true;
    return false;
}

static void remember(const char *path)
{
    struct supplied *added = was_supplied(path) ? NULL : calloc(1, sizeof *added + strlen(path) + 1);
    if (!added)
        return;
    memcpy(added->path, path, strlen(path) + 1);
    for (void **end = &first_supplied; !SHIM_CLAIM(end, added);)
        end = &((struct supplied *)SHIM_LOAD(end))->next;
} // NOLINT(clang-analyzer-unix.Malloc): the list owns it

// The loader's own text for a loaded file, which outlives our memory; or NULL.
SHIM_READS_LOADERS_MEMORY static const char *lasting_path(const char *path)
{
    struct link_map *map = NULL;
    void *library = next_dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    return library && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : NULL;
}

static const struct choice *choice_of(const struct opening *opening, const struct shim_step *step)
{
    FOR_EACH (const struct choice, choice, opening->choices)
        if (choice->file && shim_equal(choice->name, step->name))
            return choice;
    return NULL;
}

static void tell(struct opening *opening, const struct shim_step *step, const char *outcome)
{
    if (shim_switch(opening->arena, "CUDASHIM_DEBUG"))
        shim_os_report(shim_format(opening->arena, "cudashim: %s: %s, for %s: %s\n", step->name, step->file,
                                   opening->name, outcome));
}

static bool load_file(struct opening *opening, const struct shim_step *step)
{
    const struct choice *choice = choice_of(opening, step);
    // Another library may count on the opener's tree for some of its symbols.
    int binding = choice ? opening->mode & (RTLD_LAZY | RTLD_NOW) : RTLD_LAZY;
    bool was_loaded = false;
    FOR_EACH (const struct shim_module, module, opening->process.modules)
        was_loaded |= shim_equal(module->path, step->file);
    void *library = next_dlopen(step->file, binding | (opening->mode & RTLD_DEEPBIND) |
                                                (choice && choice->is_global ? RTLD_GLOBAL : RTLD_LOCAL));
    tell(opening, step, library ? "loaded ahead" : dlerror());
    if (!choice)
        return true;
    if (!library) {
        shim_push(opening->arena, &opening->failed_files, step->file);
        return false;
    }
    if (!was_loaded)
        remember(step->file);
    if (step != opening->root && !choice->is_global && !shim_equal(step->result->object.soname, step->name))
        give_name(opening->arena, step->name, step->file);
    return true;
}

// Loaded by itself, a library would not have the run paths of those above it to find its dependencies by, and
// might take the system's libstdc++ where they have their own. So those go first, each from where it would
// have come. NOLINTNEXTLINE(misc-no-recursion): each step is visited once, below one of NVIDIA's libraries
static bool load_tree(struct opening *opening, const struct shim_step *step, struct shim_texts *visited)
{
    if (!step || !step->result || step->is_loaded || !shim_push_new(opening->arena, visited, step->name) ||
        opening->arena->failed)
        return true;
    FOR_EACH (const char, needed, step->result->object.needed)
        if (!load_tree(opening, shim_step_for(&opening->closure, needed), visited))
            return false;
    return load_file(opening, step);
}

static const struct shim_step *first_unresolved(const struct opening *opening)
{
    FOR_EACH (const struct shim_step, step, opening->closure.steps)
        if (!step->result)
            return step;
    return NULL;
}

// Returns whether it is one of our choices that has led there, for which there may be another.
static bool blame_choice(struct opening *opening, const struct shim_step *unresolved)
{
    for (const struct shim_module *module = unresolved->needer; module; module = module->parent)
        FOR_EACH (const struct choice, choice, opening->choices)
            if (shim_equal(choice->file, module->path))
                return shim_push_new(opening->arena, &opening->failed_files, module->path);
    return false;
}

static bool has_choice(const struct opening *opening)
{
    FOR_EACH (const struct choice, choice, opening->choices)
        if (choice->file)
            return true;
    return false;
}

const char *supply_libraries(struct opening *opening)
{
    // What is loaded stays, and would reach later code. So nothing is, for a call that will fail anyway.
    const struct shim_step *unresolved = first_unresolved(opening);
    if (unresolved && blame_choice(opening, unresolved))
        return NULL;
    // The loader's message will then name a library that we have found, rather than what is really missing.
    if (opening->missed || (unresolved && has_choice(opening)))
        note_missed(opening->missed ? opening->missed : unresolved->name);
    if (unresolved)
        return opening->name;
    struct shim_texts visited = {0};
    // Those for all come first, so that the others bind to them.
    for (int is_global = 1; is_global >= 0; is_global--)
        FOR_EACH (const struct choice, choice, opening->choices)
            if (choice->file && choice->is_global == is_global &&
                !load_tree(opening, shim_step_for(&opening->closure, choice->name), &visited))
                return NULL;
    // A name with no version, or with a hash, is not the SONAME. The path leads to the library in any case.
    const struct choice *root = opening->root ? choice_of(opening, opening->root) : NULL;
    const char *path = root && !opening->arena->failed ? lasting_path(root->file) : NULL;
    return path ? path : opening->name;
}

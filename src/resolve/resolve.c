#include "resolve/resolve.h"

#include "finder/systems.h"
#include "resolve/choose.h"

// The program's name stays out of the directory's, since that may go on a search path.
const char *copies_directory(struct shim_arena *arena, const char *program)
{
    return shim_format(arena, "%s/cudashim-%08x", shim_directory_of(arena, program),
                       (unsigned)(hash_text(shim_base_name(program)) >> 32));
}

// The finder goes by all the code that the process will have, and by what a bundle has put aside for it.
static void complete_process(struct walk *walk)
{
    struct shim_arena *arena = walk->view->machine->arena;
    struct shim_process *process = &walk->process;
    process->modules = (struct shim_modules){0};
    shim_push_all(arena, &process->modules, &walk->view->process.modules);
    shim_push_all(arena, &process->modules, &walk->modules);
    if (process->program && system_of(process->platform)->has_global_scope)
        shim_push(arena, &process->copies, copies_directory(arena, process->program->path));
}

// Makes one choice, and returns whether it has. A chosen file has other dependencies than the one that it
// replaces, so the walk is done again before the next.
static bool choose_one(struct resolution *resolution)
{
    if (!resolution->walk.has_cuda)
        return false;
    complete_process(&resolution->walk);
    FOR_EACH (const struct resolved, resolved, resolution->walk.names)
        if (choose_for(resolution, resolved))
            return true;
    return choose_for_unlinked_code(resolution);
}

// Walks and chooses in turn until nothing changes.
static void settle(struct resolution *resolution)
{
    struct walk *walk = &resolution->walk;
    walk->choices = (struct choices){0};
    resolution->missed = NULL;
    int count = 0;
    do {
        walk_load(walk);
        resolution->is_past_limit = count++ >= MOST_CHOICES || is_cut_short(walk);
    } while (!resolution->is_past_limit && !walk->view->machine->arena->failed && choose_one(resolution));
    // A choice of no file has not led to another walk.
    FOR_EACH (struct resolved, resolved, walk->names)
        if (!resolved->choice && !resolved->is_preload)
            resolved->choice = choice_for(walk, resolved->name);
}

// A name that leads to no file, or to one that lacks a symbol; or NULL.
static const struct resolved *first_failure(const struct walk *walk)
{
    FOR_EACH (const struct resolved, resolved, walk->names) {
        const struct choice *choice = resolved->choice;
        const struct shim_candidate *gets = !choice        ? NULL
                                            : choice->file ? choice->candidate
                                                           : choice->rejected;
        if (!resolved->result || (gets && gets->verdict == SHIM_LACKS_NAMES))
            return resolved;
    }
    return NULL;
}

// The chosen file that has led to a failure, or NULL.
static const char *choice_that_fails(const struct walk *walk)
{
    const struct resolved *failure = first_failure(walk);
    for (const struct shim_module *module = failure ? failure->needer : NULL; module; module = module->parent)
        FOR_EACH (const struct choice, choice, walk->choices)
            if (shim_equal(choice->file, module->path))
                return module->path;
    return NULL;
}

// If a chosen file cannot be loaded, another copy is tried. If none will do, the first attempt is kept, since
// it shows best what is missing.
void resolve(struct resolution *resolution)
{
    settle(resolution);
    struct resolution other = *resolution;
    for (const char *failing; other.rejected.count < MOST_REJECTED && !other.is_past_limit &&
                              (failing = choice_that_fails(&other.walk)) != NULL &&
                              shim_push_new(other.walk.view->machine->arena, &other.rejected, failing) &&
                              !other.walk.view->machine->arena->failed;)
        settle(&other);
    if (!first_failure(&other.walk))
        *resolution = other;
}

struct choices choices_made(const struct walk *walk)
{
    struct choices made = {0};
    FOR_EACH (const struct resolved, resolved, walk->names)
        if (resolved->choice && resolved->choice->file)
            shim_push(walk->view->machine->arena, &made, choice_for(walk, resolved->name));
    return made;
}

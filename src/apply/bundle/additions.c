#include "apply/bundle/additions.h"

#include "inputs/text_file.h"
#include "os/files.h"
#include "os/paths.h"

#define LICENCE_NAME "cudashim-LICENSE.txt"

void refuse_bundle(struct bundle *bundle, const char *sentence)
{
    if (!bundle->refusal)
        bundle->refusal = sentence;
}

void note_uncured(struct planner *planner, const char *sentence)
{
    shim_push_new(planner->arena, &planner->bundle->uncured, sentence);
}

const char *template_text(struct planner *planner, const char *name)
{
    const char *path = shim_path(planner->arena, planner->installation->templates, name);
    const char *text = shim_read_whole(planner->arena, path, LARGEST_TEXT_FILE, NULL);
    if (!text)
        refuse_bundle(planner->bundle,
                      shim_format(planner->arena, "cannot read '%s'; install cudashim again", path));
    return text ? text : "";
}

static void add_once(struct planner *planner, struct addition addition)
{
    FOR_EACH (const struct addition, planned, planner->bundle->additions)
        if (shim_equal(planned->path, addition.path))
            return;
    shim_push(planner->arena, &planner->bundle->additions, KEEP(planner->arena, struct addition, &addition));
}

void plan_addition(struct planner *planner, struct addition addition)
{
    struct shim_arena *arena = planner->arena;
    struct shim_strings missing = {0};
    for (const char *path = addition.path; !shim_exists(arena, path = shim_directory_of(arena, path));)
        shim_push(arena, &missing, path);
    while (missing.count)
        add_once(planner, (struct addition){ENTRY_DIRECTORY, .path = missing.items[--missing.count]});
    add_once(planner, addition);
}

void add_licence(struct planner *planner)
{
    struct shim_arena *arena = planner->arena;
    struct shim_name name;
    bool has_nvtx = false;
    if (!planner->bundle->additions.count)
        return;
    FOR_EACH (const struct addition, addition, planner->bundle->additions)
        has_nvtx |= shim_name_parse(arena, shim_base_name(addition->path), &name) && is_fully_replaced(&name);
    const char *text = shim_format(
        arena, "The files that " MANIFEST_NAME " lists are parts of cudashim, under this licence.\n%s%s",
        template_text(planner, "LICENSE"), has_nvtx ? template_text(planner, "nvtx-notice.txt") : "");
    plan_addition(
        planner,
        (struct addition){ENTRY_FILE, shim_path(arena, planner->bundle->root, LICENCE_NAME), .text = text});
}

struct trial start_trial(const struct planner *planner)
{
    struct trial trial = {.overlay = NEW(planner->arena, struct overlay)};
    trial.overlay->below = planner->overlay;
    return trial;
}

void try_file(const struct planner *planner, struct trial *trial, const char *path, const char *source)
{
    overlay_file(planner->arena, trial->overlay, path, source);
    shim_push(planner->arena, &trial->files, overlaid(planner->arena, trial->overlay, path));
}

// What a new file may be a link to, or NULL if it has to be a copy.
static const char *lasting_original(const struct planner *planner, const char *given)
{
    struct shim_arena *arena = planner->arena;
    const char *source = shim_os_real_path(arena, given);
    if (!planner->engine->system->has_symbolic_links)
        return NULL;
    // The programs of a folder share one copy.
    FOR_EACH (const struct addition, planned, planner->bundle->additions)
        if (planned->kind == ENTRY_FILE && shim_equal(planned->source, source))
            return planned->path;
    // cudashim itself may be installed inside the tree, and must not be needed afterwards.
    if (is_inside(source, shim_os_real_path(arena, planner->installation->stand_ins)) ||
        overlaid(arena, planner->overlay, source))
        return NULL;
    // A link by its SONAME outlives an upgrade of the library.
    if (!planner->copies && !overlaid(arena, planner->overlay, given))
        return tidy_path(arena, given);
    return !planner->copies || is_inside(source, planner->bundle->root) ? source : NULL;
}

void accept_trial(struct planner *planner, const struct trial *trial)
{
    struct shim_arena *arena = planner->arena;
    // Last found, first written: a library never arrives ahead of its dependencies.
    for (size_t i = trial->files.count; i > 0; i--) {
        const struct overlaid_file *file = trial->files.items[i - 1];
        // A copy may be there already, from a bundle whose manifest was lost.
        const char *original = shim_equal(shim_os_real_path(arena, file->source), file->path)
                                   ? NULL
                                   : lasting_original(planner, file->source);
        if (original && is_inside(original, planner->bundle->root))
            original = relative_path(arena, shim_directory_of(arena, file->path), original);
        plan_addition(planner, original ? (struct addition){ENTRY_LINK, file->path, .source = original}
                                        : (struct addition){ENTRY_FILE, file->path,
                                                            shim_os_real_path(arena, file->source),
                                                            .executable = true});
    }
    if (trial->files.count)
        planner->overlay = trial->overlay;
}

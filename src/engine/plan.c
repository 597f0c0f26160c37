#include "engine/plan.h"

#include "finder/systems.h"
#include "os/paths.h"

const struct link *link_named(const struct plan *plan, const char *name)
{
    for (size_t i = 0; plan && i < plan->links.count; i++)
        if ((shim_is_dll(name) ? shim_equal_any_case : shim_equal)(plan->links.items[i]->name, name))
            return plan->links.items[i];
    return NULL;
}

bool preloads_by_path(const struct link *link)
{
    return !strpbrk(link->target, " :$");
}

static const char *key_of(struct shim_arena *arena, const char *path)
{
    return name_key(arena, tidy_path(arena, path));
}

void overlay_file(struct shim_arena *arena, struct overlay *overlay, const char *path, const char *source)
{
    struct overlaid_file *file = NEW(arena, struct overlaid_file);
    *file = (struct overlaid_file){path, source};
    map_set(arena, &overlay->files, key_of(arena, path), file);
    map_add(arena, &overlay->names, name_key(arena, shim_base_name(path)), file);
}

const struct overlaid_file *overlaid(struct shim_arena *arena, const struct overlay *overlay,
                                     const char *path)
{
    const char *key = NULL;
    const struct overlaid_file *file = NULL;
    for (; overlay && !file; overlay = overlay->below) {
        if (!map_get(&overlay->names, name_key(arena, shim_base_name(path))))
            continue;
        key = key ? key : key_of(arena, path);
        file = map_get(&overlay->files, key);
    }
    return file;
}

void add_spare(struct shim_arena *arena, struct overlay *overlay, const char *name, const char *path)
{
    struct link spare = {name, .target = path};
    shim_push(arena, &overlay->spares, KEEP(arena, struct link, &spare));
}

struct shim_strings spares_for(struct shim_arena *arena, const struct overlay *overlay, const char *name)
{
    struct shim_strings files = {0};
    for (; overlay; overlay = overlay->below)
        FOR_EACH (const struct link, spare, overlay->spares)
            if (shim_equal(name_key(arena, spare->name), name_key(arena, name)))
                shim_push(arena, &files, spare->target);
    return files;
}

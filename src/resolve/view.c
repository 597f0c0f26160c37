#include "resolve/view.h"

#include "base/text.h"

static const struct shim_module *loaded_as(struct view *view, const char *name)
{
    return shim_loaded_as(&view->process, name);
}

static bool is_in_scope(struct view *view, const struct shim_module *loaded, const char *symbol)
{
    (void)view, (void)loaded, (void)symbol;
    return false;
}

static bool was_chosen(struct view *view, const struct shim_module *loaded)
{
    (void)view, (void)loaded;
    return false;
}

static const char *stand_in(struct view *view, const char *file)
{
    (void)view, (void)file;
    return NULL;
}

static const struct object_file *read_file(struct view *view, const struct shim_place *place)
{
    struct shim_arena *arena = view->machine->arena;
    const struct object_file *known = map_get(&view->files, place->file);
    if (known)
        return known;
    bool has_symbols = !view->is_quick || place->route != SHIM_BY_SYSTEM ||
                       !shim_match("/usr/bin/*|/usr/lib/*|/usr/lib64/*|/bin/*|/lib/*|/lib64/*", place->file);
    struct object_file file = {0};
    file.defect =
        shim_object_read(arena, place->file, has_symbols ? &shim_nvidia_imports : NULL, &file.object);
    if (file.defect == SHIM_ABSENT)
        return NULL;
    file.path = shim_copy(arena, place->file);
    known = KEEP(arena, struct object_file, &file);
    map_set(arena, &view->files, file.path, known);
    return known;
}

static const struct shim_strings *exports(struct view *view, const char *path)
{
    static const struct shim_symbol_filter filter = {.exports = true, .keep = shim_may_be_nvidia_symbol};
    static const struct shim_strings none;
    struct shim_arena *arena = view->machine->arena;
    const struct shim_strings *known = map_get(&view->export_lists, path);
    struct shim_object object;
    if (!known && !shim_object_read(arena, path, &filter, &object)) {
        known = KEEP(arena, struct shim_strings, &object.exports);
        map_set(arena, &view->export_lists, path, known);
    }
    return known ? known : &none;
}

static const struct shim_candidate *judge(struct view *view, const struct shim_request *request,
                                          const char *path)
{
    return shim_judge(view->machine, request, path, "the loader");
}

static const struct shim_candidate *find(struct view *view, const struct shim_request *request,
                                         shim_acceptor *accept, void *context)
{
    return shim_search(view->machine, request, accept, context).chosen;
}

struct view empty_view(struct shim_machine *machine, struct shim_process process)
{
    return (struct view){
        machine, process, .loaded_as = loaded_as, is_in_scope, was_chosen, stand_in, read_file, exports,
        judge,   find};
}

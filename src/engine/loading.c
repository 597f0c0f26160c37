// One call of the loader: resolve() walks it, and this keeps the result as a part of the prediction.
#include "engine/loading.h"

#include "os/paths.h"
#include "resolve/resolve.h"

static void answer_to(struct prediction *prediction, const char *name, struct loaded *object)
{
    const struct loaded *first = map_get(&prediction->by_name, name_key(prediction->engine->arena, name));
    if (!first || (!first->load->stays && first->load != object->load))
        map_set(prediction->engine->arena, &prediction->by_name, name_key(prediction->engine->arena, name),
                object);
}

struct recorder {
    struct prediction *prediction;
    struct load *load;
    const struct walk *walk;
};

// For a module of the view or of the walk, or NULL.
static struct loaded *object_for(const struct recorder *recorder, const struct shim_module *module)
{
    const struct load_request *request = &recorder->walk->load;
    if (!module || module == request->caller || module == request->searcher)
        return object_of(module);
    return map_get(&recorder->prediction->by_file,
                   identity_of(recorder->prediction->engine->arena, &module->object.file));
}

static const struct shim_module *at_real_path(struct shim_arena *arena, const struct loaded *object,
                                              const struct loaded *parent)
{
    struct shim_module real = object->module;
    if (object->search->link || object->search->is_overlaid)
        real.path = object->search->file;
    real.parent = parent ? parent->real : NULL;
    bool is_at_real_path = real.path == object->module.path && real.parent == object->module.parent;
    return is_at_real_path ? &object->module : KEEP(arena, struct shim_module, &real);
}

static struct loaded *add_object(const struct recorder *recorder, const struct search *search,
                                 const struct shim_module *module)
{
    struct prediction *prediction = recorder->prediction;
    struct engine *engine = prediction->engine;
    struct shim_arena *arena = engine->arena;
    struct reading *reading = read_object(engine, search->file);
    struct loaded *object = map_get(&prediction->by_file, reading->identity);
    if (object && object->load == recorder->load)
        return object;
    const struct loaded *parent = object_for(recorder, module->parent);
    object = NEW(arena, struct loaded);
    *object = (struct loaded){{module->path, module->object, .parent = parent ? &parent->module : NULL},
                              .reading = reading,
                              .search = search,
                              .load = recorder->load};
    object->real = at_real_path(arena, object, parent);
    object->nearest_link = link_behind(search);
    const char *name = reading->object.soname && !shim_is_dll(search->path) ? reading->object.soname
                                                                            : shim_base_name(search->path);
    if (!reading->object.is_library || !shim_name_parse(arena, name, &object->name))
        object->name = (struct shim_name){.file = name};
    object->is_drivers = comes_with_driver(&object->name) || (search->needer && search->needer->is_drivers);
    if (reading->object.soname || !engine->system->has_global_scope)
        answer_to(prediction, name, object);
    map_set(arena, &prediction->by_file, reading->identity, object);
    shim_push(arena, &recorder->load->objects, object);
    engine->past_limit |= ++prediction->object_count > MOST_MODULES;
    return object;
}

// Whether it, or a library that brought it in, was chosen. The follower would then supply it in any order.
static bool is_there_by_choice(const struct loaded *object)
{
    while (object && !object->search->without)
        object = object->search->needer;
    return object != NULL;
}

// Which module Python imports first, no file tells.
static void note_order(const struct recorder *recorder, const struct resolved *resolved,
                       struct loaded *loaded)
{
    struct shim_arena *arena = recorder->prediction->engine->arena;
    struct load *load = recorder->load;
    if (!loaded->name.library || loaded->load->kind != ROLE_MODULE || load->kind != ROLE_MODULE ||
        !shim_equal(loaded->load->package, load->package) || recorder->prediction->process->bundle)
        return;
    struct search alone =
        search_for_name(recorder->prediction, object_for(recorder, resolved->needer), resolved->name);
    if (alone.file && !alone.link)
        return;
    alone.depends_on_order = !alone.file && !is_there_by_choice(loaded);
    alone.result = loaded;
    alone.load = load;
    if (alone.link || alone.depends_on_order)
        shim_push(arena, &load->searches, KEEP(arena, struct search, &alone));
}

static const struct link *preloaded_link(const struct prediction *prediction, const char *path)
{
    const struct plan *plan = prediction->conditions.plan;
    for (size_t i = 0; plan && i < plan->links.count; i++)
        if (plan->links.items[i]->placement == PLACE_PRELOAD &&
            shim_equal(preload_path(prediction->engine->arena, plan->links.items[i]), path))
            return plan->links.items[i];
    return NULL;
}

static void note_choice(const struct recorder *recorder, struct search *search, const struct choice *choice)
{
    struct prediction *prediction = recorder->prediction;
    struct shim_arena *arena = prediction->engine->arena;
    struct choice *kept = KEEP(arena, struct choice, choice);
    kept->request.process = &prediction->real;
    search->choice = kept;
    if (!choice->file)
        return;
    const struct loaded *loaded = loaded_as(prediction, search->name);
    struct search without =
        loaded ? *loaded->search : search_for_name(prediction, search->needer, search->name);
    without.needer = search->needer;
    without.need = search->need;
    without.to_beat = choice->is_scoped && !loaded ? PLACE_PRELOAD : without.to_beat;
    search->without = KEEP(arena, struct search, &without);
}

static struct loaded *record(const struct recorder *recorder, const struct resolved *resolved, enum need need)
{
    struct prediction *prediction = recorder->prediction;
    struct shim_arena *arena = prediction->engine->arena;
    if (resolved->is_loaded && !resolved->end.file) {
        note_order(recorder, resolved, object_of(resolved->result));
        return object_of(resolved->result);
    }
    struct search found =
        search_ending_at(prediction, resolved->name, object_for(recorder, resolved->needer), &resolved->end);
    struct search *search = KEEP(arena, struct search, &found);
    search->need = resolved->choice && resolved->choice->is_unlinked ? NEED_SYMBOL
                   : resolved == recorder->walk->root                ? need
                                                                     : NEED_DEPENDENCY;
    search->load = recorder->load;
    search->is_presumed = resolved->is_presumed;
    if (resolved->is_preload) {
        search->link = preloaded_link(prediction, resolved->name);
        search->origin = search->link ? search->link->origin : "LD_PRELOAD";
        search->to_beat = PLACE_PRELOAD;
    }
    // What is opened by its path is asked for by its SONAME everywhere else.
    if ((resolved->is_preload || (resolved->is_root && !resolved->needer && !recorder->load->package &&
                                  strchr(resolved->name, '/'))) &&
        resolved->result && resolved->result->object.soname)
        search->name = resolved->result->object.soname;
    if (resolved->choice)
        note_choice(recorder, search, resolved->choice);
    map_add(arena, &prediction->searched, name_key(arena, resolved->name), resolved);
    shim_push(arena, &recorder->load->searches, search);
    if (!resolved->result)
        return NULL;
    search->result =
        resolved->is_loaded ? object_of(resolved->result) : add_object(recorder, search, resolved->result);
    answer_to(prediction, search->name, search->result);
    return search->result;
}

static void record_walk(const struct recorder *recorder, enum need need)
{
    struct shim_arena *arena = recorder->prediction->engine->arena;
    struct load *load = recorder->load;
    FOR_EACH (const struct resolved, resolved, recorder->walk->names) {
        struct loaded *object = record(recorder, resolved, need);
        if (object && resolved->is_root)
            shim_push(arena, &load->roots, object);
    }
    FOR_EACH (struct loaded, object, load->objects) {
        for (size_t i = 0;
             object->search->route != SHIM_BY_SYSTEM32 && i < object->module.object.needed.count; i++) {
            const struct resolved *resolved =
                resolved_as(recorder->walk, object->module.object.needed.items[i]);
            shim_push(arena, &object->dependencies, resolved ? object_for(recorder, resolved->result) : NULL);
        }
    }
}

void predict_load(struct prediction *prediction, struct load *load, struct load_request request,
                  enum need need)
{
    struct engine *engine = prediction->engine;
    struct resolution resolution = {.walk = {&prediction->view, .load = request}};
    struct walk *walk = &resolution.walk;
    if (engine->past_limit)
        return;
    if (prediction->conditions.is_followed)
        resolve(&resolution);
    else
        walk_load(walk);
    prediction->places_tried += walk->places_tried;
    engine->past_limit = resolution.is_past_limit || is_cut_short(walk) ||
                         prediction->places_tried > MOST_PLACES ||
                         (engine->arena->taken - prediction->memory_before) >> 20 >= MOST_MEBIBYTES;
    // The searches for what the loader would have found go by the program.
    if (request.kind == LOAD_START)
        prediction->view.process.program = walk->process.program;
    record_walk(&(struct recorder){prediction, load, walk}, need);
    if (request.kind == LOAD_START && walk->root) {
        prediction->program = load->roots.items[0];
        prediction->view.process.program = prediction->real.program = &prediction->program->module;
    }
    load->succeeds = !first_unresolved(walk);
    if (!engine->past_limit)
        find_missing_symbols(prediction, load);
}

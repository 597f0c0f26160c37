// One call of the loader: resolve() walks it, and this keeps the result as a part of the prediction.
#include "engine/lookup.h"

#include "os/paths.h"
#include "resolve/resolve.h"

struct loaded *loaded_as(const struct prediction *prediction, const char *name)
{
    struct loaded *object = map_get(&prediction->by_name, name_key(prediction->engine->arena, name));
    return object && object->opening->stays ? object : NULL;
}

static void answer_to(struct prediction *prediction, const char *name, struct loaded *object)
{
    const struct loaded *first = map_get(&prediction->by_name, name_key(prediction->engine->arena, name));
    if (!first || (!first->opening->stays && first->opening != object->opening))
        map_set(prediction->engine->arena, &prediction->by_name, name_key(prediction->engine->arena, name),
                object);
}

struct recorder {
    struct prediction *prediction;
    struct opening *opening;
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

static const struct shim_module *home_of(struct shim_arena *arena, const struct loaded *object,
                                         const struct loaded *parent)
{
    struct shim_module home = object->module;
    if (object->lookup->link || object->lookup->is_overlaid)
        home.path = object->lookup->file;
    home.parent = parent ? parent->home : NULL;
    bool is_at_home = home.path == object->module.path && home.parent == object->module.parent;
    return is_at_home ? &object->module : KEEP(arena, struct shim_module, &home);
}

static struct loaded *add_object(const struct recorder *recorder, const struct lookup *lookup,
                                 const struct shim_module *module)
{
    struct prediction *prediction = recorder->prediction;
    struct engine *engine = prediction->engine;
    struct shim_arena *arena = engine->arena;
    struct reading *reading = read_object(engine, lookup->file);
    struct loaded *object = map_get(&prediction->by_file, reading->identity);
    if (object && object->opening == recorder->opening)
        return object;
    const struct loaded *parent = object_for(recorder, module->parent);
    object = NEW(arena, struct loaded);
    *object = (struct loaded){{module->path, module->object, .parent = parent ? &parent->module : NULL},
                              .reading = reading,
                              .lookup = lookup,
                              .opening = recorder->opening};
    object->home = home_of(arena, object, parent);
    object->nearest_link = link_behind(lookup);
    const char *name = reading->object.soname && !shim_is_dll(lookup->path) ? reading->object.soname
                                                                            : shim_base_name(lookup->path);
    if (!reading->object.is_library || !shim_name_parse(arena, name, &object->name))
        object->name = (struct shim_name){.file = name};
    object->is_drivers = comes_with_driver(&object->name) || (lookup->needer && lookup->needer->is_drivers);
    if (reading->object.soname || !engine->system->has_global_scope)
        answer_to(prediction, name, object);
    map_set(arena, &prediction->by_file, reading->identity, object);
    shim_push(arena, &recorder->opening->objects, object);
    engine->past_limit |= ++prediction->object_count > MOST_MODULES;
    return object;
}

// Which module Python imports first, no file tells.
static void note_order(const struct recorder *recorder, const struct resolved *resolved,
                       struct loaded *loaded)
{
    struct shim_arena *arena = recorder->prediction->engine->arena;
    struct opening *opening = recorder->opening;
    if (!loaded->name.library || loaded->opening->kind != OPENING_MODULE || opening->kind != OPENING_MODULE ||
        !shim_equal(loaded->opening->package, opening->package) || recorder->prediction->launch->bundle)
        return;
    struct lookup alone =
        look_for(recorder->prediction, object_for(recorder, resolved->needer), resolved->name);
    if (alone.file && !alone.link)
        return;
    alone.depends_on_order = !alone.file && !loaded->lookup->without;
    alone.result = loaded;
    alone.opening = opening;
    if (alone.link || alone.depends_on_order)
        shim_push(arena, &opening->lookups, KEEP(arena, struct lookup, &alone));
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

static void note_choice(const struct recorder *recorder, struct lookup *lookup, const struct choice *choice)
{
    struct prediction *prediction = recorder->prediction;
    struct shim_arena *arena = prediction->engine->arena;
    struct choice *kept = KEEP(arena, struct choice, choice);
    kept->request.process = &prediction->home;
    lookup->choice = kept;
    if (!choice->file)
        return;
    const struct loaded *loaded = loaded_as(prediction, lookup->name);
    struct lookup without = loaded ? *loaded->lookup : look_for(prediction, lookup->needer, lookup->name);
    without.needer = lookup->needer;
    without.need = lookup->need;
    without.to_beat = choice->is_scoped && !loaded ? PLACE_PRELOAD : without.to_beat;
    lookup->without = KEEP(arena, struct lookup, &without);
}

static struct loaded *record(const struct recorder *recorder, const struct resolved *resolved, enum need need)
{
    struct prediction *prediction = recorder->prediction;
    struct shim_arena *arena = prediction->engine->arena;
    if (resolved->is_loaded && !resolved->end.file) {
        note_order(recorder, resolved, object_of(resolved->result));
        return object_of(resolved->result);
    }
    struct lookup found =
        lookup_for(prediction, resolved->name, object_for(recorder, resolved->needer), &resolved->end);
    struct lookup *lookup = KEEP(arena, struct lookup, &found);
    lookup->need = resolved->choice && resolved->choice->is_unlinked ? NEED_SYMBOL
                   : resolved == recorder->walk->root                ? need
                                                                     : NEED_DEPENDENCY;
    lookup->opening = recorder->opening;
    lookup->is_presumed = resolved->is_presumed;
    if (resolved->is_preload) {
        lookup->link = preloaded_link(prediction, resolved->name);
        lookup->origin = lookup->link ? lookup->link->origin : "LD_PRELOAD";
        lookup->to_beat = PLACE_PRELOAD;
    }
    // What is opened by its path is asked for by its SONAME everywhere else.
    if ((resolved->is_preload || (resolved->is_root && !resolved->needer && !recorder->opening->package &&
                                  strchr(resolved->name, '/'))) &&
        resolved->result && resolved->result->object.soname)
        lookup->name = resolved->result->object.soname;
    if (resolved->choice)
        note_choice(recorder, lookup, resolved->choice);
    map_add(arena, &prediction->searched, name_key(arena, resolved->name), resolved);
    shim_push(arena, &recorder->opening->lookups, lookup);
    if (!resolved->result)
        return NULL;
    lookup->result =
        resolved->is_loaded ? object_of(resolved->result) : add_object(recorder, lookup, resolved->result);
    answer_to(prediction, lookup->name, lookup->result);
    return lookup->result;
}

static void record_walk(const struct recorder *recorder, enum need need)
{
    struct shim_arena *arena = recorder->prediction->engine->arena;
    struct opening *opening = recorder->opening;
    FOR_EACH (const struct resolved, resolved, recorder->walk->names) {
        struct loaded *object = record(recorder, resolved, need);
        if (object && resolved->is_root)
            shim_push(arena, &opening->roots, object);
    }
    FOR_EACH (struct loaded, object, opening->objects) {
        for (size_t i = 0;
             object->lookup->route != SHIM_BY_SYSTEM32 && i < object->module.object.needed.count; i++) {
            const struct resolved *resolved =
                resolved_as(recorder->walk, object->module.object.needed.items[i]);
            shim_push(arena, &object->dependencies, resolved ? object_for(recorder, resolved->result) : NULL);
        }
    }
}

void load(struct prediction *prediction, struct opening *opening, struct load_request request, enum need need)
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
    record_walk(&(struct recorder){prediction, opening, walk}, need);
    if (request.kind == LOAD_START && walk->root) {
        prediction->program = opening->roots.items[0];
        prediction->view.process.program = prediction->home.program = &prediction->program->module;
    }
    opening->loads = !first_unresolved(walk);
    if (!engine->past_limit)
        find_gaps(prediction, opening);
}

struct loaded_objects closure_of(struct shim_arena *arena, struct prediction *prediction,
                                 const struct loaded_objects *roots)
{
    unsigned long mark = new_mark(prediction);
    struct loaded_objects closure = {0};
    for (size_t i = 0; i <= closure.count; i++) {
        const struct loaded_objects *more = i ? &closure.items[i - 1]->dependencies : roots;
        FOR_EACH (struct loaded, object, *more) {
            if (object && object->mark != mark) {
                object->mark = mark;
                shim_push(arena, &closure, object);
            }
        }
    }
    return closure;
}

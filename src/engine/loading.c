// One call of the loader: a file, and breadth first all that it depends on.
#include "engine/lookup.h"

#include "base/text.h"

#include <assert.h>

static struct loaded *if_visible(struct loaded *object, const struct opening *opening)
{
    return object && (object->opening == opening || object->opening->stays) ? object : NULL;
}

struct loaded *loaded_as(const struct prediction *prediction, const char *name)
{
    return if_visible(map_get(&prediction->by_name, name_key(prediction->engine->arena, name)), NULL);
}

static void answer_to(struct prediction *prediction, const struct opening *opening, const char *name,
                      struct loaded *object)
{
    struct shim_arena *arena = prediction->engine->arena;
    const char *key = name_key(arena, name);
    if (!if_visible(map_get(&prediction->by_name, key), opening))
        map_set(arena, &prediction->by_name, key, object);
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

// A file is loaded once, under however many names.
static struct loaded *add_object(struct prediction *prediction, struct opening *opening,
                                 const struct lookup *lookup)
{
    struct engine *engine = prediction->engine;
    struct shim_arena *arena = engine->arena;
    struct reading *reading = read_object(engine, lookup->file);
    assert(reading->identity);
    struct loaded *object = if_visible(map_get(&prediction->by_file, reading->identity), opening);
    engine->past_limit |= !object && prediction->object_count >= MOST_MODULES;
    if (object || engine->past_limit)
        return object;
    // What is opened by name inherits no run path.
    bool is_opened =
        lookup->is_presumed || (lookup->need == NEED_BY_NAME && engine->system->has_global_scope);
    const struct loaded *parent = is_opened                                   ? NULL
                                  : lookup->is_delayed && prediction->program ? prediction->program
                                                                              : lookup->needer;
    object = NEW(arena, struct loaded);
    *object = (struct loaded){{lookup->path, reading->object, .parent = parent ? &parent->module : NULL},
                              .reading = reading,
                              .lookup = lookup,
                              .opening = opening};
    object->home = home_of(arena, object, parent);
    const char *name = reading->object.soname && !shim_is_dll(lookup->path) ? reading->object.soname
                                                                            : shim_base_name(lookup->path);
    if (!reading->object.is_library || !shim_name_parse(arena, name, &object->name))
        object->name = (struct shim_name){.file = name};
    object->is_drivers = comes_with_driver(&object->name) || (lookup->needer && lookup->needer->is_drivers);
    if (reading->object.soname || !engine->system->has_global_scope)
        answer_to(prediction, opening, name, object);
    map_set(arena, &prediction->by_file, reading->identity, object);
    shim_push(arena, &opening->objects, object);
    prediction->object_count++;
    return object;
}

struct loaded *take(struct prediction *prediction, struct opening *opening, struct lookup lookup)
{
    struct lookup *recorded = KEEP(prediction->engine->arena, struct lookup, &lookup);
    shim_push(prediction->engine->arena, &opening->lookups, recorded);
    if (is_loadable(prediction, recorded) &&
        (recorded->result = add_object(prediction, opening, recorded)) != NULL)
        answer_to(prediction, opening, recorded->name, recorded->result);
    return recorded->result;
}

// Which module Python imports first, no file tells.
static void note_order(struct prediction *prediction, struct opening *opening, struct loaded *needer,
                       const char *name, struct loaded *loaded)
{
    const struct opening *earlier = loaded->opening;
    if (!loaded->name.library || earlier == opening || earlier->kind != OPENING_MODULE ||
        opening->kind != OPENING_MODULE || !shim_equal(earlier->package, opening->package))
        return;
    struct lookup alone = look_for(prediction, needer, name);
    if (alone.file && !alone.link)
        return;
    alone.depends_on_order = !alone.file;
    alone.result = loaded;
    shim_push(prediction->engine->arena, &opening->lookups,
              KEEP(prediction->engine->arena, struct lookup, &alone));
}

// NVIDIA's libraries can be supplied, so nothing is presumed of them.
static struct lookup presume(struct prediction *prediction, const struct opening *opening,
                             struct lookup failed)
{
    struct shim_arena *arena = prediction->engine->arena;
    const struct map *companions = opening->kind == OPENING_START ? NULL : prediction->launch->companions;
    const char *path = companions ? map_get(companions, name_key(arena, failed.name)) : NULL;
    struct shim_name name;
    if (!path || shim_name_parse(arena, failed.name, &name))
        return failed;
    struct lookup lookup = look_at(prediction, path, "comes with it");
    lookup.name = failed.name;
    lookup.needer = failed.needer;
    lookup.is_presumed = true;
    const struct reading *reading = lookup.file ? read_object(prediction->engine, lookup.file) : NULL;
    return reading && !reading->defect && reading->object.platform != prediction->seen.platform ? failed
                                                                                                : lookup;
}

// The helper searches as the program does, whichever DLL it is in. A copy that only a module's own order
// leads to is one that its host must load first, as PyTorch does.
static struct lookup look_for_delayed(struct prediction *prediction, struct loaded *needer, const char *name)
{
    struct lookup own = look_for(prediction, needer, name);
    struct lookup plain = prediction->program ? look_for(prediction, prediction->program, name) : own;
    own.is_presumed = own.file && !own.link && !shim_equal(own.path, plain.path);
    plain.is_delayed = true;
    return own.is_presumed ? own : plain;
}

static bool is_past_limit(struct prediction *prediction)
{
    struct engine *engine = prediction->engine;
    size_t used = engine->arena->taken - prediction->memory_before + prediction->memory_passing;
    return engine->past_limit |= used >> 20 >= MOST_MEBIBYTES;
}

struct loaded *load(struct prediction *prediction, struct opening *opening, struct loaded *needer,
                    const char *name, enum need need)
{
    struct engine *engine = prediction->engine;
    struct loaded *loaded = if_visible(map_get(&prediction->by_name, name_key(engine->arena, name)), opening);
    if (loaded)
        note_order(prediction, opening, needer, name, loaded);
    if (loaded || is_past_limit(prediction))
        return loaded;
    const char *path = strchr(name, '/') ? shim_expand_tokens(&engine->machine, engine->platform, name,
                                                              needer ? &needer->module : NULL)
                                         : NULL;
    bool is_delayed = opening->is_delayed && need == NEED_BY_NAME;
    struct lookup lookup = path         ? look_at(prediction, path, "its path")
                           : is_delayed ? look_for_delayed(prediction, needer, name)
                                        : look_for(prediction, needer, name);
    if (!lookup.file && is_taken_for_granted(engine->arena, name))
        return NULL;
    lookup.needer = needer;
    if (!lookup.file)
        lookup = presume(prediction, opening, lookup);
    lookup.need = need;
    return take(prediction, opening, lookup);
}

void complete(struct prediction *prediction, struct opening *opening)
{
    struct shim_arena *arena = prediction->engine->arena;
    // Each file is one object, so a cycle ends.
    FOR_EACH (struct loaded, object, opening->objects) {
        // What Windows' own DLLs need is Windows' business.
        if (object->lookup->route == SHIM_BY_SYSTEM32)
            continue;
        FOR_EACH (const char, name, object->module.object.needed)
            shim_push(arena, &object->dependencies, load(prediction, opening, object, name, NEED_DEPENDENCY));
    }
    opening->loads = true;
    FOR_EACH (const struct lookup, lookup, opening->lookups)
        opening->loads &= lookup->result != NULL;
    if (!prediction->engine->past_limit)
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

// Questions about what a predicted process has loaded.
#include "engine/prediction.h"

struct loaded *loaded_as(const struct prediction *prediction, const char *name)
{
    struct loaded *object = map_get(&prediction->by_name, name_key(prediction->engine->arena, name));
    return object && object->load->stays ? object : NULL;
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

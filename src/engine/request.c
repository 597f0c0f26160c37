#include "engine/prediction.h"

struct shim_request request_in(const struct prediction *prediction, const struct loaded *opener,
                               const struct shim_name *name)
{
    struct engine *engine = prediction->engine;
    struct shim_request request = {*name, .process = &prediction->real};
    struct map met = {0};
    if (opener) {
        shim_push(engine->arena, &request.needers, opener->real);
        shim_push_all(engine->arena, &request.symbols, imports_from(opener->reading, name->library));
        map_add(engine->arena, &met, opener->reading->identity, opener);
    }
    FOR_EACH (const struct load, load, prediction->loads) {
        FOR_EACH (const struct loaded, object, load->objects) {
            if (!links_to(&object->module.object, name->file) ||
                !map_add(engine->arena, &met, object->reading->identity, object))
                continue;
            shim_push(engine->arena, &request.needers, object->real);
            shim_push_all(engine->arena, &request.symbols, imports_from(object->reading, name->library));
        }
    }
    if (!request.needers.count && prediction->program)
        shim_push(engine->arena, &request.needers, prediction->program->real);
    return request;
}

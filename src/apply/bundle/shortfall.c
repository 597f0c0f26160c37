// The driver's stand-in in a bundle comes ahead of any driver that works, so it must have all that the code
// imports.
#include "apply/bundle/planner.h"

#include "base/text.h"
#include "finder/discovery.h"
#include "os/paths.h"

static bool is_defined_in(const struct prediction *prediction, const char *symbol)
{
    for (size_t i = 0;
         prediction && prediction->engine->system->has_global_scope && i < prediction->openings.count; i++)
        FOR_EACH (const struct loaded, object, prediction->openings.items[i]->objects)
            if (!object->is_drivers &&
                shim_listed_in_order(exports_of(prediction->engine, object->reading), symbol))
                return true;
    return false;
}

// A clause, or NULL. The prediction that holds the file may be NULL.
static const char *shortfall_for(struct engine *engine, const struct shim_name *name,
                                 const struct reading *importer, const struct prediction *prediction)
{
    const struct shim_texts *exports = exports_of(engine, read_object(engine, stand_in_for(engine, name)));
    const struct shim_texts *lists[] = {imports_from(importer, name->library),
                                        imports_tied_to(engine, importer, name->file)};
    for (size_t i = 0; i < COUNT(lists); i++)
        FOR_EACH (const char, symbol, *lists[i])
            if (!shim_listed_in_order(exports, symbol) && !is_defined_in(prediction, symbol))
                return shortfall_text(engine->arena, name->file, symbol, importer->path);
    return NULL;
}

static const char *shortfall_in(struct engine *engine, const struct shim_name *name,
                                const struct household *household)
{
    const char *shortfall = NULL;
    FOR_EACH (const struct tenant, tenant, household->tenants) {
        const struct prediction *prediction = tenant->planned ? tenant->planned : tenant->present;
        FOR_EACH (const struct opening, opening, prediction->openings)
            FOR_EACH (const struct loaded, object, opening->objects)
                if (!shortfall && !object->is_drivers)
                    shortfall = shortfall_for(engine, name, object->reading, prediction);
    }
    return shortfall;
}

// A program that was named by itself may open any of these. It may lie in a home directory, so only the
// likely places are read.
static const char *shortfall_nearby(const struct planner *planner, const struct shim_name *name)
{
    static const char *const places[] = {"", "*/", "bin|lib|lib64|plugins|Plugins/*/"};
    struct engine *engine = planner->engine;
    const char *shortfall = NULL;
    for (size_t i = 0; i < COUNT(places); i++) {
        struct shim_texts files =
            shim_expand(planner->arena, planner->bundle->root,
                        shim_format(planner->arena, "%s*.so|*.so.*|*.dll|*.DLL|*.pyd|*.node", places[i]), "");
        FOR_EACH (const char, file, files) {
            const struct reading *reading = read_object(engine, file);
            if (!shortfall && !reading->defect && links_to(&reading->object, name->file))
                shortfall = shortfall_for(engine, name, reading, NULL);
        }
    }
    return shortfall;
}

static const char *shortfall_in_tree(const struct planner *planner, const struct shim_name *name)
{
    FOR_EACH (const struct household, household, planner->households) {
        const char *shortfall = shortfall_in(planner->engine, name, household);
        if (shortfall)
            return shortfall;
    }
    return planner->input->kind == INPUT_PROGRAM ? shortfall_nearby(planner, name) : NULL;
}

bool stand_in_suffices(struct planner *planner, struct household *household, const struct shim_name *name,
                       bool is_needed)
{
    // Where it is needed, a launcher may still keep it from the other programs. Trials tell.
    struct map *known = is_needed ? &household->shortfalls : &planner->shortfalls;
    const char *key = name_key(planner->arena, name->file);
    if (!map_get(known, key)) {
        const char *found =
            is_needed ? shortfall_in(planner->engine, name, household) : shortfall_in_tree(planner, name);
        map_add(planner->arena, known, key, found ? found : "");
    }
    const char *shortfall = map_get(known, key);
    if (*shortfall)
        shim_push_new(planner->arena, &planner->bundle->warnings,
                      shim_format(planner->arena, "%s; so the loader must find a real driver", shortfall));
    return !*shortfall;
}

// What a program must get from its own tree: every NVIDIA library that the plan gives it, and for a
// driver that the loader misses a stand-in.
#include "apply/bundle/planner.h"

#include "engine/verify.h"
#include "inputs/stamp.h"
#include "os/paths.h"

static bool is_searched_for(const struct lookup *lookup)
{
    if (lookup->needer && lookup->needer->is_drivers)
        return false;
    return (lookup->link || lookup->route != SHIM_DISCOVERED || !lookup->file) && !strchr(lookup->name, '/');
}

// What the system has under the name, or NULL.
static const struct reading *systems_copy(const struct planner *planner, const char *name)
{
    struct shim_process bare = {.platform = planner->engine->platform};
    struct shim_places places = shim_loader_order(&planner->engine->machine, &bare, NULL, name);
    FOR_EACH (const struct shim_place, place, places)
        if (read_object(planner->engine, place->file)->identity)
            return read_object(planner->engine, place->file);
    return NULL;
}

// A library that is copied loses the neighbours that it found through $ORIGIN.
static bool is_neighbour(const struct planner *planner, const struct tenant *tenant,
                         const struct lookup *lookup)
{
    if (!lookup->needer || !map_get(&tenant->parcels, name_key(planner->arena, lookup->needer->lookup->name)))
        return false;
    const struct reading *systems = systems_copy(planner, lookup->name);
    return !systems || (systems != lookup->result->reading && (lookup->moves || lookup->link));
}

// The file to put in for one that comes with the driver, or NULL.
static const char *source_for_driver(struct planner *planner, struct household *household,
                                     const struct opening *opening, const struct lookup *lookup,
                                     const struct shim_name *name)
{
    // A program that only opens the driver starts without one, and needs a stand-in only to find a hidden
    // one.
    if (!lookup->link && (opening->is_optional || lookup->need != NEED_DEPENDENCY))
        return NULL;
    if (!lookup->link && is_inside(shim_os_real_path(planner->arena, lookup->file), planner->bundle->root))
        return lookup->file;
    // A stand-in has other names than this driver, which changes what dlsym answers.
    if (!lookup->link && !planner->engine->is_gpu_optional)
        return NULL;
    const char *stand_in = stand_in_for(planner->engine, name);
    if (!stand_in && !opening->is_optional)
        note_uncured(
            planner,
            is_the_driver(name)
                ? "this cudashim has no driver stand-in for the program's platform"
                : shim_format(
                      planner->arena,
                      "%s is part of the driver and has no stand-in, so the program starts only where a "
                      "driver is installed",
                      name->file));
    return stand_in && stand_in_suffices(planner, household, name, lookup->link != NULL) ? stand_in : NULL;
}

static const char *source_for(struct planner *planner, const struct tenant *tenant,
                              const struct opening *opening, const struct lookup *lookup)
{
    struct shim_name name;
    if (!lookup->result || !is_searched_for(lookup) ||
        ((!planner->copies || tenant->household->job->python) && !lookup->link))
        return NULL;
    // A wrong copy that nothing can replace is not worth taking along, nor is what it needs.
    for (const struct loaded *object = lookup->result->nearest_fault; object; object = fault_above(object))
        if (!object->lookup->link)
            return NULL;
    if (!shim_name_parse(planner->arena, lookup->name, &name))
        return is_neighbour(planner, tenant, lookup) ? lookup->file : NULL;
    return comes_with_driver(&name) ? source_for_driver(planner, tenant->household, opening, lookup, &name)
                                    : lookup->file;
}

static bool leads_to_empty_stand_in(const struct planner *planner, const struct lookup *lookup)
{
    return lookup->link && lookup->link->to_stand_in && !is_fully_replaced(&lookup->result->name) &&
           !planner->engine->is_gpu_optional;
}

void collect_parcels(struct planner *planner, struct tenant *tenant)
{
    struct shim_arena *arena = planner->arena;
    FOR_EACH (const struct opening, opening, tenant->planned->openings) {
        FOR_EACH (const struct lookup, lookup, opening->lookups) {
            const char *source = source_for(planner, tenant, opening, lookup);
            if (!source)
                continue;
            struct parcel parcel = {lookup->name, source, lookup->result->reading,
                                    lookup->link && lookup->link->for_symbols,
                                    leads_to_empty_stand_in(planner, lookup)};
            if (lookup->link && lookup->link->is_required && !is_the_driver(&lookup->result->name))
                shim_push_new(arena, &planner->required, source);
            const struct parcel *kept = KEEP(arena, struct parcel, &parcel);
            if (map_add(arena, &tenant->parcels, name_key(arena, lookup->name), kept))
                shim_push(arena, &tenant->parcel_list, kept);
        }
    }
}

static bool has_content_of(struct shim_arena *arena, const struct reading *a, const struct reading *b)
{
    return a == b || (a->object.file.size == b->object.file.size &&
                      shim_equal(python_stamp(arena, a->path), python_stamp(arena, b->path)));
}

const struct lookup *first_stray(const struct planner *planner, const struct tenant *tenant,
                                 const struct prediction *prediction, const struct map *skipped)
{
    struct shim_arena *arena = planner->arena;
    FOR_EACH (const struct opening, opening, prediction->openings) {
        FOR_EACH (const struct lookup, lookup, opening->lookups) {
            const struct parcel *parcel = map_get(&tenant->parcels, name_key(arena, lookup->name));
            if (!parcel || !is_searched_for(lookup) || map_get(skipped, parcel->name))
                continue;
            const struct reading *gets = lookup->result ? lookup->result->reading : NULL;
            if (!gets || (gets != read_object(planner->engine, parcel->source) &&
                          !has_content_of(arena, gets, parcel->found)))
                return lookup;
        }
    }
    return NULL;
}

struct prediction *examine_trial(const struct planner *planner, const struct tenant *tenant,
                                 const struct launch *launch, const struct trial *trial, bool is_shipped)
{
    struct conditions conditions = {
        .overlay = trial->overlay, is_shipped ? &tenant->parcels : NULL, planner->bundle->root};
    return examine(planner->engine, launch, conditions);
}

bool matches_plan(const struct tenant *tenant, struct prediction *prediction)
{
    return !find_harm(tenant->planned, prediction).lookup &&
           (!first_serious_fault(prediction) || first_serious_fault(tenant->planned));
}

#include "apply/bundle/copies.h"

#include "apply/bundle/additions.h"
#include "os/paths.h"

bool is_searched_for(const struct lookup *lookup)
{
    if (lookup->needer && lookup->needer->is_drivers)
        return false;
    return (lookup->without || lookup->route != SHIM_DISCOVERED || !lookup->file) &&
           !strchr(lookup->name, '/');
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
static bool is_neighbour(const struct planner *planner, const struct bundled_process *process,
                         const struct lookup *lookup)
{
    if (!lookup->needer ||
        !map_get(&process->copies_by_name, name_key(planner->arena, lookup->needer->lookup->name)))
        return false;
    const struct reading *systems = systems_copy(planner, lookup->name);
    return !systems || (systems != lookup->result->reading && (lookup->moves || lookup->without));
}

// The file to put in for one that comes with the driver, or NULL.
static const char *source_for_driver(struct planner *planner, const struct lookup *lookup,
                                     const struct shim_name *name)
{
    // A program that only opens the driver starts without one, and needs a stand-in only to find a hidden
    // one.
    if (!lookup->without && (lookup->opening->is_optional || lookup->need != NEED_DEPENDENCY))
        return NULL;
    if (!lookup->without && is_inside(shim_os_real_path(planner->arena, lookup->file), planner->bundle->root))
        return lookup->file;
    // A stand-in has other names than this driver, which changes what dlsym answers.
    if (!lookup->without && !planner->engine->is_gpu_optional)
        return NULL;
    const char *stand_in = stand_in_for(planner->engine, name);
    if (!stand_in && !lookup->opening->is_optional && !lookup->without)
        note_uncured(planner, shim_format(planner->arena,
                                          "%s is part of the driver and has no stand-in, so the program "
                                          "starts only where a driver is installed",
                                          name->file));
    return stand_in;
}

static const char *source_for(struct planner *planner, const struct process_group *group,
                              const struct bundled_process *process, const struct lookup *lookup)
{
    struct shim_name name;
    // The library path may be set in this shell alone.
    bool is_found_by_itself =
        !lookup->without && (lookup->route != SHIM_BY_LIBRARY_PATH || group->job->python);
    if (!lookup->result || !is_searched_for(lookup) || lookup->opening->is_from_text)
        return NULL;
    // A wrong copy that nothing can replace is not worth taking along, nor is what it needs.
    for (const struct loaded *object = lookup->result->nearest_fault; object; object = fault_above(object))
        if (!object->lookup->without)
            return NULL;
    if (!shim_name_parse(planner->arena, lookup->name, &name))
        return is_neighbour(planner, process, lookup) || lookup->without ? lookup->file : NULL;
    if ((!planner->copies || group->job->python) && is_found_by_itself &&
        !is_neighbour(planner, process, lookup))
        return NULL;
    return comes_with_driver(&name) ? source_for_driver(planner, lookup, &name) : lookup->file;
}

void collect_copies(struct planner *planner, struct process_group *group)
{
    struct shim_arena *arena = planner->arena;
    FOR_EACH (struct bundled_process, process, group->processes) {
        FOR_EACH (const struct opening, opening, process->followed->openings) {
            FOR_EACH (const struct lookup, lookup, opening->lookups) {
                struct library_copy copy = {lookup->name, source_for(planner, group, process, lookup),
                                            lookup};
                const struct library_copy *kept =
                    copy.source ? KEEP(arena, struct library_copy, &copy) : NULL;
                if (kept && map_add(arena, &process->copies_by_name, name_key(arena, copy.name), kept))
                    shim_push(arena, &process->copies, kept);
            }
        }
    }
}

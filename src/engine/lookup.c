// One search by the loader, among the files that there are and those that a plan would add.
#include "engine/lookup.h"

#include "inputs/launcher.h"
#include "os/paths.h"

// On Windows, what is ahead of PATH cannot be beaten at all.
static const enum placement placement_to_beat[SHIM_ROUTE_COUNT] = {
    [SHIM_BY_RPATH] = PLACE_PRELOAD, [SHIM_BY_LIBRARY_PATH] = PLACE_FIRST, [SHIM_BY_RUNPATH] = PLACE_LAST,
    [SHIM_BY_SYSTEM] = PLACE_LAST,   [SHIM_BY_DLL_ORDER] = PLACE_PRELOAD,  [SHIM_BY_SYSTEM32] = PLACE_PRELOAD,
};

// The link directories do not exist yet. No file name is likely to meet these, which are absolute on either
// system.
const char *link_directory(enum placement placement)
{
    return placement == PLACE_FIRST ? "//\001/\001/\001/\001/first" : "//\001/\001/\001/\001/last";
}

static const struct link *link_in(const struct prediction *prediction, const char *directory,
                                  const char *name)
{
    const struct link *link =
        strchr(directory, '\001') ? link_named(prediction->conditions.plan, name) : NULL;
    return link && link->placement != PLACE_PRELOAD && shim_equal(directory, link_directory(link->placement))
               ? link
               : NULL;
}

// Sets the lookup's `file` to what is at its `path`, or will be.
static void find_content(const struct prediction *prediction, struct shim_arena *scratch,
                         struct lookup *lookup)
{
    const struct overlaid_file *file = overlaid(scratch, prediction->conditions.overlay, lookup->path);
    lookup->is_overlaid = file != NULL;
    lookup->file = file ? file->source : lookup->path;
    // Its $ORIGIN may be a directory that is yet to be made.
    if (!file && lookup->moves && lookup->needer && lookup->needer->lookup->is_overlaid)
        lookup->file = tidy_path(scratch, lookup->path);
}

static bool is_launchers(const struct prediction *prediction, const struct shim_place *place)
{
    return prediction->launcher && place->route == SHIM_BY_LIBRARY_PATH &&
           shim_equal(place->directory, prediction->launcher->directory);
}

static bool stays_behind(const struct prediction *prediction, struct shim_arena *scratch,
                         const struct lookup *met)
{
    const struct conditions *conditions = &prediction->conditions;
    if (!conditions->shipped_names || !map_get(conditions->shipped_names, name_key(scratch, met->name)))
        return false;
    return !met->moves || !is_inside(tidy_path(scratch, met->path), conditions->shipped_folder) ||
           (!met->is_overlaid &&
            !is_inside(shim_os_real_path(scratch, met->path), conditions->shipped_folder));
}

static bool is_out_of_sight(struct engine *engine, const struct lookup *met)
{
    return engine->machine.only_folder && !met->link && !met->is_overlaid &&
           shim_is_nvidias(engine->arena, met->name) && shim_is_out_of_sight(&engine->machine, met->file);
}

static struct lookup kept(struct shim_arena *arena, struct lookup lookup)
{
    bool is_itself = lookup.file == lookup.path;
    lookup.path = shim_copy(arena, lookup.path);
    lookup.file = is_itself ? lookup.path : shim_copy(arena, lookup.file);
    return lookup;
}

// The loader too looks for a run path's directory only once.
static bool is_in_absent_directory(const struct prediction *prediction, const struct shim_place *place,
                                   const struct lookup *met)
{
    return (place->route == SHIM_BY_RPATH || place->route == SHIM_BY_RUNPATH) && met->file == place->file &&
           read_object(prediction->engine, place->directory)->defect == SHIM_ABSENT;
}

struct search {
    struct prediction *prediction;
    struct shim_arena scratch;
    struct lookup lookup;
    const void *left_run; // a search path that the loader has given up on
};

static bool try_place(const struct shim_place *place, void *context)
{
    struct search *search = context;
    struct prediction *prediction = search->prediction;
    struct lookup *lookup = &search->lookup;
    bool of_launcher = is_launchers(prediction, place);
    struct lookup met = {lookup->name,
                         lookup->needer,
                         .path = place->file,
                         .origin = of_launcher ? "launcher" : place->origin,
                         place->route,
                         place->moves || of_launcher,
                         .link = link_in(prediction, place->directory, lookup->name),
                         .is_current = place->is_current};
    if (met.link) {
        met.file = met.link->target;
        met.origin = met.link->origin;
    } else {
        find_content(prediction, &search->scratch, &met);
    }
    if (!met.file || place->run == search->left_run || is_in_absent_directory(prediction, place, &met))
        return false;
    const struct reading *reading = read_object(prediction->engine, met.file);
    enum shim_reaction reaction = shim_loader_reaction(&prediction->seen, reading->defect, &reading->object);
    if (reaction == SHIM_GOES_ON || stays_behind(prediction, &search->scratch, &met) ||
        is_out_of_sight(prediction->engine, &met))
        return false;
    struct shim_texts own_path = shim_split(&search->scratch, prediction->launch->own_library_path,
                                            prediction->engine->system->path_separator);
    bool is_put_first =
        of_launcher || (place->route == SHIM_BY_LIBRARY_PATH && shim_listed(&own_path, place->directory));
    met.to_beat = met.link       ? met.link->placement
                  : is_put_first ? PLACE_PRELOAD
                                 : placement_to_beat[place->route];
    if (reaction == SHIM_LEAVES_RUN) {
        search->left_run = place->run;
        lookup->to_beat = met.to_beat == PLACE_FIRST ? PLACE_FIRST : lookup->to_beat;
        return false;
    }
    met.to_beat = met.to_beat > lookup->to_beat ? met.to_beat : lookup->to_beat;
    *lookup = kept(prediction->engine->arena, met);
    return true;
}

static struct lookup look(struct prediction *prediction, bool at_home, struct loaded *needer,
                          const char *name)
{
    struct search search = {prediction, shim_scratch(prediction->engine->arena),
                            .lookup = {name, .needer = needer}};
    // The copy must have nothing left to learn.
    shim_own_loader(&prediction->engine->machine,
                    prediction->program ? &prediction->program->module.object : NULL);
    struct shim_machine machine = prediction->engine->machine;
    machine.arena = &search.scratch;
    const struct shim_module *module = !needer ? NULL : at_home ? needer->home : &needer->module;
    shim_visit_loader_order(&machine, at_home ? &prediction->home : &prediction->seen, module, name,
                            try_place, &search);
    prediction->memory_passing += search.scratch.taken - search.scratch.room;
    shim_arena_release(&search.scratch);
    return search.lookup;
}

struct lookup look_for(struct prediction *prediction, struct loaded *needer, const char *name)
{
    map_add(prediction->engine->arena, &prediction->searched, name_key(prediction->engine->arena, name),
            name);
    return look(prediction, false, needer, name);
}

struct lookup look_for_at_home(struct prediction *prediction, struct loaded *needer, const char *name)
{
    return look(prediction, true, needer, name);
}

struct lookup look_at(struct prediction *prediction, const char *path, const char *origin)
{
    struct lookup lookup = {path, .path = path, .origin = origin, .to_beat = PLACE_PRELOAD};
    find_content(prediction, prediction->engine->arena, &lookup);
    if (lookup.file && read_object(prediction->engine, lookup.file)->defect == SHIM_ABSENT)
        lookup.file = NULL;
    return lookup;
}

bool is_loadable(const struct prediction *prediction, const struct lookup *lookup)
{
    const struct reading *reading = lookup->file ? read_object(prediction->engine, lookup->file) : NULL;
    // A path may lead to a program, which some hosts open and others are.
    return reading && !reading->defect && reading->object.platform == prediction->seen.platform &&
           (reading->object.is_library || lookup->route == SHIM_DISCOVERED);
}

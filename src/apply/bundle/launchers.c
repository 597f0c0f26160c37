// A program whose run paths will not do gets one directory of libraries, and a script that puts it on the
// path. Its children inherit that, so the directory serves the folder's other programs too.
#include "apply/bundle/planner.h"

#include "engine/verify.h"
#include "inputs/folder.h"
#include "inputs/launcher.h"
#include "os/paths.h"

enum {
    MOST_WATCHED = 64, // files, each of which is read at every start; docs/limits.md states this
    MOST_PREDICTED = 8 // siblings, after which those that the directory suits are passed over
};

struct outfit {
    struct planner *planner;
    struct launcher *launcher;
    struct trial trial;
    struct map held;              // the parcels in the directory, by name
    struct map abandoned;         // the names that not even a preload supplies
    struct predictions passed_on; // of the other programs that it serves
};

static struct launch *behind_launcher(const struct outfit *outfit, const struct tenant *tenant)
{
    struct launch *launch = KEEP(outfit->planner->arena, struct launch, tenant->launch);
    launch->launcher = outfit->launcher;
    return launch;
}

static void hold(struct outfit *outfit, const struct parcel *parcel)
{
    struct shim_arena *arena = outfit->planner->arena;
    if (map_add(arena, &outfit->held, parcel->name, parcel))
        try_file(outfit->planner, &outfit->trial, shim_path(arena, outfit->launcher->directory, parcel->name),
                 parcel->source);
}

// A bare name survives spaces in the path, and this one no wrong copy has. False if it is preloaded already.
static bool preload(struct outfit *outfit, const struct parcel *parcel)
{
    struct shim_arena *arena = outfit->planner->arena;
    const char *name = shim_format(arena, "cudashim-%s", parcel->name);
    if (!shim_push_new(arena, &outfit->launcher->preloads, name))
        return false;
    hold(outfit, parcel);
    overlay_file(arena, outfit->trial.overlay, shim_path(arena, outfit->launcher->directory, name),
                 parcel->source);
    return true;
}

// A program that the launcher's own may start gets no empty stand-in, and fails as it did.
static bool lacks_library(const struct household *household)
{
    FOR_EACH (const struct parcel, parcel, household->tenants.items[0]->parcel_list)
        if (parcel->is_empty)
            return true;
    return false;
}

static void supply(struct outfit *outfit, const struct tenant *tenant)
{
    struct planner *planner = outfit->planner;
    const struct launch *launch = behind_launcher(outfit, tenant);
    FOR_EACH (const struct lookup, lookup, tenant->planned->openings.items[0]->lookups) {
        const struct parcel *parcel = map_get(&tenant->parcels, lookup->name);
        if (parcel && parcel->is_preloaded)
            preload(outfit, parcel);
    }
    // First for another machine, then against the wrong copies of this one.
    for (int is_shipped = planner->copies; is_shipped >= 0 && tenant->parcels.count;) {
        const struct prediction *prediction =
            examine_trial(planner, tenant, launch, &outfit->trial, is_shipped);
        const struct lookup *stray = first_stray(planner, tenant, prediction, &outfit->abandoned);
        const struct parcel *parcel = stray ? map_get(&tenant->parcels, stray->name) : NULL;
        const struct parcel *held = parcel ? map_get(&outfit->held, parcel->name) : NULL;
        if (!parcel)
            is_shipped--;
        else if (!held)
            hold(outfit, parcel);
        else if (held->found != parcel->found || !preload(outfit, parcel))
            map_add(planner->arena, &outfit->abandoned, parcel->name, parcel);
    }
}

static bool is_process_starter(const char *symbol)
{
    return shim_match("execl*|execv*|fexecve|posix_spawn|posix_spawnp|system|popen", symbol);
}

static bool may_start_programs(const struct planner *planner, const struct household *household)
{
    FOR_EACH (const struct loaded, loaded, household->tenants.items[0]->present->openings.items[0]->objects)
        if (!loaded->name.library && imports_any(planner->arena, loaded->lookup->file, is_process_starter))
            return true;
    return false;
}

// The driver's stand-ins find what the loader would have, and nvToolsExt's is all that there will ever be.
static bool may_grow_stale(const struct outfit *outfit, const struct lookup *lookup)
{
    const struct loaded *gets = lookup->result;
    return gets && is_inside(lookup->path, outfit->launcher->directory) &&
           !(gets->module.object.is_stand_in &&
             (comes_with_driver(&gets->name) || is_fully_replaced(&gets->name)));
}

static void add_watched(struct outfit *outfit, const char *path)
{
    if (outfit->launcher->watched.count < MOST_WATCHED)
        shim_push_new(outfit->planner->arena, &outfit->launcher->watched, path);
}

static void watch(struct outfit *outfit, const struct loaded *object)
{
    struct shim_arena *arena = outfit->planner->arena;
    const char *path = tidy_path(arena, object->module.path);
    if (!object->lookup->is_overlaid && is_inside(path, outfit->planner->bundle->root))
        add_watched(outfit, path);
}

static void note_served(struct outfit *outfit, const struct opening *opening)
{
    struct shim_arena *arena = outfit->planner->arena;
    const char *path = tidy_path(arena, opening->roots.items[0]->module.path);
    if ((opening->kind == OPENING_START || opening->kind == OPENING_PLUG_IN) &&
        !shim_equal(path, outfit->launcher->program) && outfit->launcher->served.count < MOST_WATCHED &&
        is_inside(path, outfit->planner->bundle->root))
        shim_push_new(arena, &outfit->launcher->served, path);
}

// The files that asked for what the launcher supplies, and the places where an upgrade would put its own.
static void choose_watched_files(struct outfit *outfit, const struct prediction *prediction)
{
    struct planner *planner = outfit->planner;
    FOR_EACH (const struct opening, opening, prediction->openings) {
        FOR_EACH (const struct loaded, object, opening->objects) {
            FOR_EACH (const struct loaded, dependency, object->dependencies) {
                if (!dependency || !may_grow_stale(outfit, dependency->lookup) || object->lookup->is_overlaid)
                    continue;
                note_served(outfit, opening);
                watch(outfit, opening->roots.items[0]);
                watch(outfit, object);
                struct lookup asked = {dependency->lookup->name, .needer = opening->objects.items[object_at]};
                struct shim_texts places = movable_places(planner, prediction, &asked);
                FOR_EACH (const char, place, places)
                    if (!overlaid(planner->arena, outfit->trial.overlay, place))
                        add_watched(outfit, place);
            }
        }
    }
}

// Whether the directory has just what the tenant wants of it. A folder may have hundreds of programs that are
// alike, and each pair of them is not worth a prediction.
static bool suits_as_it_is(const struct outfit *outfit, const struct household *sibling,
                           const struct tenant *tenant)
{
    FOR_EACH (const struct link, link, sibling->solution.plan.links)
        if (link->placement == PLACE_PRELOAD)
            return false;
    FOR_EACH (const struct parcel, parcel, tenant->parcel_list) {
        const struct parcel *held = map_get(&outfit->held, parcel->name);
        if (held ? held->found != parcel->found : sibling->needs_launcher)
            return false;
    }
    FOR_EACH (const struct overlaid_file, file, outfit->trial.files)
        if (map_get(&tenant->present->searched, shim_base_name(file->path)) &&
            !map_get(&tenant->parcels, shim_base_name(file->path)))
            return false;
    return !outfit->launcher->preloads.count;
}

static struct households siblings_of(const struct planner *planner, const struct household *household)
{
    struct households siblings = {0};
    FOR_EACH (struct household, other, planner->households)
        if (other != household && other->program && !other->tenants.items[0]->launch->is_bystander &&
            !other->job->python)
            shim_push(planner->arena, &siblings, other);
    return siblings;
}

static bool would_harm(struct outfit *outfit, const struct household *sibling)
{
    struct planner *planner = outfit->planner;
    FOR_EACH (const struct tenant, tenant, sibling->tenants) {
        if (outfit->passed_on.count >= MOST_PREDICTED && suits_as_it_is(outfit, sibling, tenant))
            continue;
        struct prediction *started =
            examine_trial(planner, tenant, behind_launcher(outfit, tenant), &outfit->trial, false);
        shim_push(planner->arena, &outfit->passed_on, started);
        bool is_supplied = sibling->needs_launcher && !lacks_library(sibling);
        if (find_harm(is_supplied ? tenant->planned : tenant->present, started).lookup)
            return true;
    }
    return false;
}

// Returns false if a program that this one starts could come to harm.
static bool supply_siblings(struct outfit *outfit, const struct household *household)
{
    struct planner *planner = outfit->planner;
    struct households siblings = siblings_of(planner, household);
    FOR_EACH (const struct household, sibling, siblings)
        FOR_EACH (const struct tenant, tenant, sibling->tenants)
            if (sibling->needs_launcher && !lacks_library(sibling) &&
                !suits_as_it_is(outfit, sibling, tenant))
                supply(outfit, tenant);
    bool is_harmless = true;
    FOR_EACH (const struct household, sibling, siblings) {
        if (!would_harm(outfit, sibling))
            continue;
        is_harmless = false;
        shim_push_new(planner->arena, &planner->bundle->warnings,
                      shim_format(planner->arena,
                                  "'%s' and '%s' need different copies of a library, so the first "
                                  "must not start the second with its own LD_LIBRARY_PATH",
                                  household->program, sibling->program));
    }
    return is_harmless;
}

static bool serves(struct outfit *outfit, const struct household *household, struct predictions *results)
{
    FOR_EACH (const struct tenant, tenant, household->tenants) {
        struct prediction *with =
            examine_trial(outfit->planner, tenant, behind_launcher(outfit, tenant), &outfit->trial, false);
        if (!matches_plan(tenant, with) && find_harm(tenant->present, with).lookup)
            return false;
        shim_push(outfit->planner->arena, results, with);
    }
    return true;
}

static void add_files(struct outfit *outfit)
{
    struct planner *planner = outfit->planner;
    struct shim_arena *arena = planner->arena;
    const struct launcher *launcher = outfit->launcher;
    if (strpbrk(launcher->directory, ":;$"))
        refuse_bundle(
            planner->bundle,
            shim_format(
                arena,
                "'%s' needs a launcher, and LD_LIBRARY_PATH cannot hold a path with ':', ';' or '$'; rename "
                "its folder",
                launcher->program));
    accept_trial(planner, &outfit->trial, planner->copies);
    FOR_EACH (const char, name, launcher->preloads)
        plan_addition(planner, (struct addition){ENTRY_LINK, shim_path(arena, launcher->directory, name),
                                                 .source = name + strlen("cudashim-")});
    const char *text = shim_format(arena, "%s\n%s", template_text(planner, "launcher.sh"),
                                   launcher_settings(arena, launcher));
    plan_addition(planner, (struct addition){ENTRY_FILE, launcher->path, .text = text, .executable = true});
}

// Menus and scripts may have been pointed at it.
static bool keeps_launcher(const struct household *household)
{
    return household->job->launches.items[0]->launcher && household->is_served && uses_cuda(household);
}

// Returns false if the launcher would do harm.
static bool plan_launcher(struct planner *planner, struct household *household, bool with_siblings)
{
    struct shim_arena *arena = planner->arena;
    struct outfit outfit = {planner, NEW(arena, struct launcher), .trial = start_trial(planner)};
    // The program's name stays out of the directory's, since that goes on a search path.
    *outfit.launcher = (struct launcher){
        launcher_path(arena, household->program), household->program,
        .directory = shim_format(arena, "%s/cudashim-%08x", shim_directory_of(arena, household->program),
                                 (unsigned)(hash_text(shim_base_name(household->program)) >> 32))};
    FOR_EACH (const struct tenant, tenant, household->tenants)
        if (household->needs_launcher)
            supply(&outfit, tenant);
    // A program that works as it is gets no launcher that could break what it starts.
    if (with_siblings && may_start_programs(planner, household) && !supply_siblings(&outfit, household) &&
        !household->needs_launcher)
        return false;
    struct predictions results = {0};
    if (!serves(&outfit, household, &results))
        return false;
    if (!outfit.held.count && !household->needs_launcher && !keeps_launcher(household))
        return true;
    FOR_EACH (struct prediction, result, results) {
        household->tenants.items[result_at]->final = result;
        choose_watched_files(&outfit, result);
    }
    FOR_EACH (const struct prediction, started, outfit.passed_on)
        choose_watched_files(&outfit, started);
    add_files(&outfit);
    household->launcher = outfit.launcher->path;
    return true;
}

void plan_launchers(struct planner *planner)
{
    bool is_any_needed = false;
    FOR_EACH (const struct household, household, planner->households)
        is_any_needed |= household->needs_launcher;
    // An environment has hundreds of programs, which seldom start each other.
    FOR_EACH (struct household, household, planner->households) {
        bool may_pass_on = is_any_needed && planner->copies && household->is_served && household->program &&
                           !household->job->python &&
                           is_main_program(planner->arena, household->program, planner->bundle->root);
        if ((household->needs_launcher || may_pass_on || keeps_launcher(household)) &&
            !plan_launcher(planner, household, planner->copies))
            plan_launcher(planner, household, false);
    }
}

// Libraries go where a program's run paths already look, if that serves it and harms nothing else in the
// tree.
#include "apply/bundle/planner.h"

#include "engine/driver.h"
#include "engine/verify.h"
#include "os/paths.h"

// Returns false if some parcel has no place.
static bool place_for(struct planner *planner, struct trial *trial, const struct tenant *tenant,
                      bool has_launcher)
{
    struct map unplaced = {0};
    while (tenant->parcels.count) {
        const struct prediction *prediction =
            examine_trial(planner, tenant, tenant->launch, trial, planner->copies);
        const struct lookup *stray = first_stray(planner, tenant, prediction, &unplaced);
        if (!stray)
            break;
        const struct parcel *parcel = map_get(&tenant->parcels, name_key(planner->arena, stray->name));
        // On a run path, an empty stand-in would also serve whoever starts the program to learn if it works.
        const char *path = has_launcher && parcel->is_empty ? NULL : free_place(planner, prediction, stray);
        if (path)
            try_file(planner, trial, path, parcel->source);
        else
            map_add(planner->arena, &unplaced, parcel->name, parcel);
    }
    return !unplaced.count;
}

static bool would_meet(const struct planner *planner, const struct prediction *prediction,
                       const struct trial *trial)
{
    FOR_EACH (const struct overlaid_file, file, trial->files)
        if (map_get(&prediction->searched, name_key(planner->arena, shim_base_name(file->path))))
            return true;
    return false;
}

// Predicts everyone with the trial's files. Returns false if that harms one, or does not serve the household.
static bool verify(struct planner *planner, const struct trial *trial, const struct household *served,
                   bool must_match, struct predictions *results)
{
    FOR_EACH (const struct household, household, planner->households) {
        FOR_EACH (const struct tenant, tenant, household->tenants) {
            struct prediction *with = would_meet(planner, tenant->present, trial)
                                          ? examine_trial(planner, tenant, tenant->launch, trial, false)
                                          : tenant->present;
            bool is_as_planned = household == served && matches_plan(tenant, with);
            if (!is_as_planned &&
                ((household == served && must_match) || find_harm(tenant->present, with).lookup))
                return false;
            shim_push(planner->arena, results, with);
        }
    }
    return true;
}

static bool has_parcels(const struct household *household)
{
    FOR_EACH (const struct tenant, tenant, household->tenants)
        if (tenant->parcels.count)
            return true;
    return false;
}

void place_on_run_paths(struct planner *planner, struct household *household)
{
    // A launcher needs a program, and a system on which it can get ahead of all else.
    bool has_other_way = household->program && planner->engine->system->has_global_scope;
    struct trial trial = start_trial(planner);
    struct predictions results = {0};
    bool is_whole = true;
    if (!has_parcels(household))
        return;
    FOR_EACH (const struct tenant, tenant, household->tenants)
        is_whole &= place_for(planner, &trial, tenant, has_other_way);
    if ((has_other_way && !is_whole) || !verify(planner, &trial, household, has_other_way, &results)) {
        household->needs_launcher = has_other_way;
        return;
    }
    accept_trial(planner, &trial, planner->copies);
    size_t next = 0;
    FOR_EACH (const struct household, other, planner->households)
        FOR_EACH (struct tenant, tenant, other->tenants)
            tenant->present = results.items[next++];
}

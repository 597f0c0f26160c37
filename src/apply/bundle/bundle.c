#include "apply/bundle/planner.h"

#include "apply/bundle/ledger.h"
#include "apply/environment.h"
#include "inputs/folder.h"
#include "inputs/hook.h"
#include "inputs/opened_record.h"
#include "os/files.h"
#include "os/paths.h"

struct bundle open_bundle(struct shim_arena *arena, const struct input *input)
{
    struct bundle bundle = {arena, .root = input->root};
    const char *path = shim_os_real_path(arena, input->path);
    const char *windows = shim_os_windows_directory(arena);
    if (input->kind == INPUT_SCRIPT)
        bundle.refusal = shim_format(arena, "'%s' is a script; bundle the program that it starts", path);
    else if (!bundle.root)
        bundle.refusal = shim_format(
            arena, "'%s' is not a program, a folder of programs or a Python environment; name one of those",
            path);
    else if (shim_match("/|/usr|/usr/local", bundle.root) ||
             (windows && is_inside(bundle.root, shim_os_real_path(arena, windows))))
        bundle.refusal = shim_format(
            arena,
            "'%s' belongs to the system, where a bundle would reach other programs; use `cudashim run`, "
            "or a venv or a folder of its own",
            path);
    const char *error = bundle.refusal ? NULL : read_manifest(arena, bundle.root, &bundle.earlier);
    if (error)
        bundle.refusal =
            shim_format(arena, "cannot use '%s': %s", shim_path(arena, bundle.root, MANIFEST_NAME), error);
    // A venv's interpreter is a link, and must be started as that.
    bundle.start = tidy_path(arena, input->start ? input->start : input->path);
    return bundle;
}

// A preload cannot be told from the user's own, and the tree must do without either.
bool forget_own_variables(struct engine *engine)
{
    struct shim_arena *arena = engine->arena;
    struct loader_settings *settings = &engine->settings;
    const char *kept = without_link_directories(arena, settings->library_path);
    bool has_forgotten = (settings->library_path && !shim_equal(kept, settings->library_path)) ||
                         settings->preloads_from_variable || settings->current_directory;
    settings->starts_anywhere = true;
    settings->library_path = kept;
    struct shim_texts systems = {0};
    for (size_t i = settings->preloads_from_variable; i < settings->preloads.count; i++)
        shim_push(arena, &systems, settings->preloads.items[i]);
    settings->preloads = systems;
    settings->preloads_from_variable = 0;
    return has_forgotten;
}

// The plan is made for the tree as it would be after --undo. What was supplied stays at hand, in case its
// source has gone.
static const struct overlay *hide_earlier_bundle(const struct planner *planner)
{
    struct shim_arena *arena = planner->arena;
    const struct bundle *bundle = planner->bundle;
    struct overlay *overlay = NEW(arena, struct overlay);
    FOR_EACH (const struct record, record, bundle->earlier.records) {
        const char *path = shim_path(arena, bundle->root, record->path);
        if (record->kind == ENTRY_DIRECTORY || overlaid(arena, overlay, path) || !is_taken(arena, path) ||
            !is_ours(bundle, path))
            continue;
        overlay_file(arena, overlay, path, NULL);
        if (!bundle->takes_stand_ins_only)
            add_spare(arena, overlay, shim_base_name(path), shim_os_real_path(arena, path));
    }
    const struct python *python = planner->input->python;
    const struct hook *hook = python && python->own_site ? read_hook(arena, python->own_site) : NULL;
    for (size_t i = 0; hook && !bundle->takes_stand_ins_only && i < hook->cures.count; i++)
        FOR_EACH (const struct hook_load, load, hook->cures.items[i]->loads)
            add_spare(arena, overlay, load->soname ? load->soname : shim_base_name(load->path), load->path);
    return bundle->earlier.records.count ? overlay : NULL;
}

static bool uses_earlier_bundle(const struct planner *planner, const struct launch *launch)
{
    if (launch->hook || (launch->launcher && !launch->files.count))
        return true;
    const struct prediction *prediction = predict(planner->engine, launch, (struct conditions){0});
    // A plug-in's start is its host's.
    for (size_t i = launch->files.count > 0; i < prediction->openings.count; i++)
        FOR_EACH (const struct lookup, lookup, prediction->openings.items[i]->lookups)
            if (lookup->path && overlaid(planner->arena, planner->overlay, lookup->path) &&
                (!launch->files.count || prediction->openings.items[i]->kind == OPENING_PLUG_IN))
                return true;
    return false;
}

// The part of a job that an earlier bundle serves: none, or its program and some of its plug-ins.
static const struct job *served_part(const struct planner *planner, const struct job *job)
{
    struct job *part = KEEP(planner->arena, struct job, job);
    bool is_served = false;
    part->launches = (struct launches){0};
    FOR_EACH (struct launch, launch, job->launches) {
        bool uses_it = planner->overlay && uses_earlier_bundle(planner, launch);
        is_served |= uses_it;
        if (uses_it || !launch_at)
            shim_push(planner->arena, &part->launches, launch);
    }
    return is_served ? part : NULL;
}

static struct household *add_household(struct planner *planner, const struct job *job, bool is_served)
{
    struct shim_arena *arena = planner->arena;
    struct household *household = NEW(arena, struct household);
    const char *program = job->launches.items[0]->program;
    *household =
        (struct household){job, program ? shim_os_real_path(arena, program) : NULL, .is_served = is_served};
    FOR_EACH (struct launch, launch, job->launches) {
        struct tenant *tenant = NEW(arena, struct tenant);
        tenant->launch = launch->launcher || launch->hook ? KEEP(arena, struct launch, launch) : launch;
        tenant->household = household;
        tenant->launch->launcher = NULL;
        tenant->launch->hook = NULL;
        shim_push(arena, &household->tenants, tenant);
    }
    shim_push(arena, &planner->households, household);
    return household;
}

// The rest of the tree must come to no harm, and keeps what an earlier bundle did for it. Without one, a
// program may well lie in a home directory, so only those beside it are read.
static struct workload read_neighbours(const struct planner *planner)
{
    struct shim_arena *arena = planner->arena;
    const char *root = planner->bundle->root;
    struct workload neighbours = {.arena = arena};
    if (shim_equal(shim_os_real_path(arena, planner->input->path), root) ||
        (planner->input->python && !planner->overlay))
        return neighbours;
    if (planner->overlay && interpreter_in(arena, root)) {
        add_path(&neighbours, root);
    } else if (planner->overlay) {
        add_folder(&neighbours, root);
        add_recorded_openings(&neighbours, &(struct input){.root = root}, 0);
    } else {
        struct shim_texts programs = main_programs(arena, root);
        FOR_EACH (const char, program, programs)
            add_program(&neighbours, program);
    }
    return neighbours;
}

static void add_neighbours(struct planner *planner)
{
    struct workload neighbours = read_neighbours(planner);
    struct households named = {0};
    shim_push_all(planner->arena, &named, &planner->households);
    FOR_EACH (const struct job, job, neighbours.jobs) {
        const struct job *served = served_part(planner, job);
        struct household *neighbour = add_household(planner, served ? served : job, served != NULL);
        FOR_EACH (struct household, same, named) {
            if (!shim_equal(same->program, neighbour->program) || !same->job->python != !job->python)
                continue;
            // As a part of its folder, a program has its plug-ins too.
            if (neighbour->is_served && !job->python) {
                neighbour->tenants.items[0]->launch = same->tenants.items[0]->launch;
                *same = *neighbour;
            }
            planner->households.count--;
            break;
        }
    }
}

static void solve_household(struct planner *planner, struct household *household,
                            const struct solution *known)
{
    struct launches launches = {0};
    FOR_EACH (const struct tenant, tenant, household->tenants)
        shim_push(planner->arena, &launches, tenant->launch);
    if (household->is_served)
        household->solution = known ? *known : solve(planner->engine, &launches, planner->overlay);
    FOR_EACH (struct tenant, tenant, household->tenants) {
        if (!household->is_served) {
            tenant->present =
                examine(planner->engine, tenant->launch, (struct conditions){.overlay = planner->overlay});
            continue;
        }
        tenant->present = household->solution.before.items[tenant_at];
        tenant->planned = household->solution.after.items[tenant_at];
    }
}

bool uses_cuda(const struct household *household)
{
    FOR_EACH (const struct tenant, tenant, household->tenants)
        if (tenant->planned && tenant->planned->uses_cuda)
            return true;
    return false;
}

// Of a folder's main programs, the first that uses CUDA or starts one that does.
static void choose_start(struct planner *planner)
{
    const struct input *input = planner->input;
    const struct household *best = NULL;
    int best_rank = 0;
    // conda brings a Python along with many a program that has nothing to do with it.
    bool is_for_python =
        input->python && !planner->copies &&
        (uses_cuda(planner->households.items[0]) || !is_directory(planner->arena, input->path));
    FOR_EACH (const struct household, household, planner->households) {
        if (!household->program || household->job->python || is_for_python ||
            (input->kind == INPUT_PROGRAM && household_at))
            continue;
        bool is_main = is_main_program(planner->arena, household->program, planner->bundle->root);
        int rank = uses_cuda(household) ? (is_main ? 3 : 1) : household->launcher && is_main ? 2 : 0;
        if (rank > best_rank || input->kind == INPUT_PROGRAM) {
            best = household;
            best_rank = rank;
        }
    }
    if (best)
        planner->bundle->start = best->launcher ? best->launcher : best->program;
}

// An embedded Python may never read a .pth file, and is moved with its application, so it gets copies.
static bool gets_hook(const struct household *household)
{
    return household->job->python && !household->job->python->embedding;
}

static void plan(struct planner *planner, const struct solutions *known)
{
    FOR_EACH (const struct job, job, planner->engine->workload->jobs)
        add_household(planner, job, true);
    add_neighbours(planner);
    if (planner->engine->workload->bystanders.launches.count)
        add_household(planner, &planner->engine->workload->bystanders, false);
    FOR_EACH (struct household, household, planner->households)
        solve_household(planner, household,
                        known && household_at < known->count ? known->items[household_at] : NULL);
    if (planner->engine->past_limit)
        return;
    FOR_EACH (struct household, household, planner->households)
        FOR_EACH (struct tenant, tenant, household->tenants)
            if (household->is_served && !gets_hook(household))
                collect_parcels(planner, tenant);
    FOR_EACH (struct household, household, planner->households)
        place_on_run_paths(planner, household);
    plan_launchers(planner);
    if (planner->input->kind == INPUT_APPLICATION)
        warn_of_scripts(planner);
    FOR_EACH (struct household, household, planner->households)
        if (household->is_served && gets_hook(household))
            plan_hook(planner, household);
    account_for_faults(planner);
    if (planner->bundle->takes_stand_ins_only)
        add_licence(planner);
    const char *record = opened_record_text(planner->engine->workload);
    if (record)
        plan_addition(planner,
                      (struct addition){ENTRY_FILE,
                                        shim_path(planner->arena, planner->bundle->root, OPENED_RECORD_NAME),
                                        .text = record});
    choose_start(planner);
}

void plan_bundle(struct bundle *bundle, struct engine *engine, const struct input *input,
                 const struct installation *installation, const struct solutions *known)
{
    struct shim_arena *arena = bundle->arena;
    if (engine->system != HOST_SYSTEM)
        refuse_bundle(bundle,
                      shim_format(arena, "'%s' is a %s program; bundle it with %s on %s", bundle->start,
                                  engine->system->name, engine->system->command, engine->system->name));
    if (bundle->refusal)
        return;
    struct planner planner = {arena, bundle,       engine,
                              input, installation, .copies = !input->python || !input->python->is_managed};
    planner.overlay = hide_earlier_bundle(&planner);
    engine->machine.only_folder = bundle->takes_stand_ins_only ? bundle->root : NULL;
    engine->is_gpu_optional |= bundle->takes_stand_ins_only;
    struct loader_settings given = engine->settings;
    plan(&planner, forget_own_variables(engine) || planner.overlay ? NULL : known);
    engine->settings = given;
    if (strchr(bundle->start, '\n'))
        refuse_bundle(bundle,
                      shim_format(arena,
                                  "'%s' has a line break in it, so no line of output can name it; rename it",
                                  shim_replace(arena, bundle->start, "\n", "\\n")));
}

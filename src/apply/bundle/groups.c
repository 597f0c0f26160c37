#include "apply/bundle/groups.h"

#include "apply/bundle/ledger.h"
#include "finder/discovery.h"
#include "inputs/folder.h"
#include "inputs/opened_record.h"
#include "os/files.h"
#include "os/paths.h"

const struct overlay *hide_earlier_bundle(const struct planner *planner)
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
    return bundle->earlier.records.count ? overlay : NULL;
}

static bool uses_earlier_bundle(const struct planner *planner, const struct launch *launch)
{
    if (launch->bundle && !(launch->launcher && launch->files.count))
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

static struct process_group *add_group(struct planner *planner, const struct job *job, bool is_served)
{
    struct shim_arena *arena = planner->arena;
    struct process_group *group = NEW(arena, struct process_group);
    const char *program = job->launches.items[0]->program;
    *group = (struct process_group){job, program ? shim_os_real_path(arena, program) : NULL,
                                    .is_served = is_served};
    FOR_EACH (struct launch, launch, job->launches) {
        struct bundled_process *process = NEW(arena, struct bundled_process);
        process->launch = launch->bundle ? KEEP(arena, struct launch, launch) : launch;
        process->launch->launcher = NULL;
        process->launch->bundle = NULL;
        shim_push(arena, &group->processes, process);
    }
    shim_push(arena, &planner->groups, group);
    return group;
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
    struct process_groups named = {0};
    shim_push_all(planner->arena, &named, &planner->groups);
    FOR_EACH (const struct job, job, neighbours.jobs) {
        const struct job *served = served_part(planner, job);
        struct process_group *neighbour = add_group(planner, served ? served : job, served != NULL);
        FOR_EACH (struct process_group, same, named) {
            if (!shim_equal(same->program, neighbour->program) || !same->job->python != !job->python)
                continue;
            // As a part of its folder, a program has its plug-ins too.
            if (neighbour->is_served && !job->python) {
                neighbour->processes.items[0]->launch = same->processes.items[0]->launch;
                *same = *neighbour;
            }
            planner->groups.count--;
            break;
        }
    }
}

static void solve_group(struct planner *planner, struct process_group *group, const struct solution *known)
{
    struct launches launches = {0};
    FOR_EACH (const struct bundled_process, process, group->processes)
        shim_push(planner->arena, &launches, process->launch);
    if (group->is_served)
        group->solution = known ? *known : solve(planner->engine, &launches, CURE_BY_RUN, planner->overlay);
    FOR_EACH (struct bundled_process, process, group->processes) {
        if (!group->is_served) {
            process->present =
                examine(planner->engine, process->launch, (struct conditions){.overlay = planner->overlay});
            continue;
        }
        process->present = group->solution.before.items[process_at];
        process->followed = group->solution.followed.items[process_at];
    }
}

// A program that is named by itself may open these, and a stand-in for a part of the driver would come ahead
// of the real one for them too. It may lie in a home directory, so only the likely places are read.
static void add_libraries_nearby(struct planner *planner)
{
    static const char *const places[] = {"", "*/", "bin|lib|lib64|plugins|Plugins/*/"};
    struct shim_arena *arena = planner->arena;
    struct workload nearby = {.arena = arena};
    struct job *job = add_job(&nearby, NULL, NULL);
    for (size_t i = 0; i < COUNT(places); i++) {
        struct shim_texts files =
            shim_expand(arena, planner->bundle->root,
                        shim_format(arena, "%s*.so|*.so.*|*.dll|*.DLL|*.pyd|*.node", places[i]), "");
        FOR_EACH (const char, file, files) {
            if (!read_object(planner->engine, file)->imports.count ||
                shim_is_nvidias(arena, shim_base_name(file)))
                continue;
            struct launch *launch = add_launch(&nearby, job, planner->groups.items[0]->program);
            launch->is_bystander = true;
            add_opened_file(arena, launch, (struct opened_file){file, .is_optional = true});
        }
    }
    if (job->launches.count)
        add_group(planner, job, false);
}

void add_groups(struct planner *planner, const struct solutions *known)
{
    const struct workload *workload = planner->engine->workload;
    FOR_EACH (const struct job, job, workload->jobs)
        add_group(planner, job, true);
    add_neighbours(planner);
    if (workload->bystanders.launches.count)
        add_group(planner, &workload->bystanders, false);
    if (planner->input->kind == INPUT_PROGRAM && planner->engine->is_gpu_optional)
        add_libraries_nearby(planner);
    FOR_EACH (struct process_group, group, planner->groups)
        solve_group(planner, group, known && group_at < known->count ? known->items[group_at] : NULL);
}

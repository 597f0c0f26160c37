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

static bool uses_earlier_bundle(const struct planner *planner, const struct process *process)
{
    if (process->bundle && !(process->launcher && process->files.count))
        return true;
    const struct prediction *prediction = predict(planner->engine, process, (struct conditions){0});
    // A plug-in's start is its host's.
    for (size_t i = process->files.count > 0; i < prediction->loads.count; i++)
        FOR_EACH (const struct search, search, prediction->loads.items[i]->searches)
            if (search->path && overlaid(planner->arena, planner->overlay, search->path) &&
                (!process->files.count || prediction->loads.items[i]->kind == ROLE_PLUG_IN))
                return true;
    return false;
}

// The part of a process group that an earlier bundle serves: none, or its program and some of its plug-ins.
static const struct process_group *served_part(const struct planner *planner,
                                               const struct process_group *group)
{
    struct process_group *part = KEEP(planner->arena, struct process_group, group);
    bool is_served = false;
    part->processes = (struct processes){0};
    FOR_EACH (struct process, process, group->processes) {
        bool uses_it = planner->overlay && uses_earlier_bundle(planner, process);
        is_served |= uses_it;
        if (uses_it || !process_at)
            shim_push(planner->arena, &part->processes, process);
    }
    return is_served ? part : NULL;
}

static struct bundled_group *add_bundled_group(struct planner *planner,
                                               const struct process_group *described_group, bool is_served)
{
    struct shim_arena *arena = planner->arena;
    struct bundled_group *group = NEW(arena, struct bundled_group);
    const char *program = described_group->processes.items[0]->program;
    *group = (struct bundled_group){described_group, program ? shim_os_real_path(arena, program) : NULL,
                                    .is_served = is_served};
    FOR_EACH (struct process, described, described_group->processes) {
        struct bundled_process *process = NEW(arena, struct bundled_process);
        process->described = described->bundle ? KEEP(arena, struct process, described) : described;
        process->described->launcher = NULL;
        process->described->bundle = NULL;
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
        add_recorded_loads(&neighbours, &(struct input){.root = root}, 0);
    } else {
        struct shim_strings programs = main_programs(arena, root);
        FOR_EACH (const char, program, programs)
            add_program(&neighbours, program);
    }
    return neighbours;
}

static void add_neighbours(struct planner *planner)
{
    struct workload neighbours = read_neighbours(planner);
    struct bundled_groups named = {0};
    shim_push_all(planner->arena, &named, &planner->groups);
    FOR_EACH (const struct process_group, group, neighbours.groups) {
        const struct process_group *served = served_part(planner, group);
        struct bundled_group *neighbour = add_bundled_group(planner, served ? served : group, served != NULL);
        FOR_EACH (struct bundled_group, same, named) {
            if (!shim_equal(same->program, neighbour->program) || !same->described->python != !group->python)
                continue;
            // As a part of its folder, a program has its plug-ins too.
            if (neighbour->is_served && !group->python) {
                neighbour->processes.items[0]->described = same->processes.items[0]->described;
                *same = *neighbour;
            }
            planner->groups.count--;
            break;
        }
    }
}

static void solve_group(struct planner *planner, struct bundled_group *group, const struct solution *known)
{
    struct processes processes = {0};
    FOR_EACH (const struct bundled_process, process, group->processes)
        shim_push(planner->arena, &processes, process->described);
    if (group->is_served)
        group->solution = known ? *known : solve(planner->engine, &processes, CURE_BY_RUN, planner->overlay);
    FOR_EACH (struct bundled_process, process, group->processes) {
        if (!group->is_served) {
            process->present = examine(planner->engine, process->described,
                                       (struct conditions){.overlay = planner->overlay});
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
    struct process_group *group = add_process_group(&nearby, NULL, NULL);
    for (size_t i = 0; i < COUNT(places); i++) {
        struct shim_strings files =
            shim_expand(arena, planner->bundle->root,
                        shim_format(arena, "%s*.so|*.so.*|*.dll|*.DLL|*.pyd|*.node", places[i]), "");
        FOR_EACH (const char, file, files) {
            if (!read_object(planner->engine, file)->imports.count ||
                shim_is_nvidias(arena, shim_base_name(file)))
                continue;
            struct process *process = describe_process(&nearby, group, planner->groups.items[0]->program);
            process->is_other_process = true;
            add_opened_file(arena, process, (struct opened_file){file, .may_fail = true});
        }
    }
    if (group->processes.count)
        add_bundled_group(planner, group, false);
}

void add_bundled_groups(struct planner *planner, const struct solutions *known)
{
    const struct workload *workload = planner->engine->workload;
    FOR_EACH (const struct process_group, described_group, workload->groups)
        add_bundled_group(planner, described_group, true);
    add_neighbours(planner);
    if (workload->other_processes.processes.count)
        add_bundled_group(planner, &workload->other_processes, false);
    if (planner->input->kind == INPUT_PROGRAM && planner->engine->is_gpu_optional)
        add_libraries_nearby(planner);
    FOR_EACH (struct bundled_group, group, planner->groups)
        solve_group(planner, group, known && group_at < known->count ? known->items[group_at] : NULL);
}

#include "apply/bundle/verdict.h"

#include "engine/verify.h"

static const char *only_run_gives(struct shim_arena *arena, const char *file, const struct loaded *needer)
{
    return shim_format(arena, "a bundle has no way to give %s to %s; use `cudashim run`", file,
                       needer ? shim_base_name(needer->module.path) : "the program");
}

static const char *sentence_for(struct shim_arena *arena, const struct fault *fault, bool run_cures)
{
    const char *file = fault->name.file;
    const char *needer = fault->needer ? shim_base_name(fault->needer->module.path) : "the program";
    if (!fault->name.library)
        return shim_format(arena,
                           "%s, which %s needs, %s, and is not one of NVIDIA's; `cudashim doctor` says more",
                           file, needer, fault->gap ? "is too old" : "cannot be loaded");
    if (run_cures)
        return only_run_gives(arena, file, fault->needer);
    if (fault->gets)
        return shim_format(arena,
                           "'%s' will not do as %s (%s), and nothing here can take its place; `cudashim "
                           "doctor` says what to install",
                           fault->gets->module.path, file,
                           fault->gap ? shim_format(arena, "it lacks %s", fault->gap->symbols.items[0])
                                      : fault->gets->reason);
    if (stand_in_for(fault->prediction->engine, &fault->name))
        return shim_format(
            arena,
            "%s, which %s needs, is not installed; `cudashim doctor` says how to install it, and "
            "--gpu-optional lets the code load without",
            file, needer);
    if (comes_with_driver(&fault->name))
        return shim_format(arena,
                           "%s is part of the driver and has no stand-in, so the program starts only where a "
                           "driver is installed",
                           file);
    return shim_format(
        arena, "no usable %s is on this machine to put in; `cudashim doctor` says what to install", file);
}

// What a tree still lacks.
struct account {
    struct bundle *bundle;
    struct shim_texts stood_in;
};

// Returns false if the fault has nothing to do with leaving NVIDIA's files out.
static bool enter_for_vendor(struct account *account, const struct fault *fault)
{
    struct bundle *bundle = account->bundle;
    struct engine *engine = fault->prediction->engine;
    if (!bundle->takes_stand_ins_only || !fault->name.library || fault->gets ||
        fault->need != NEED_DEPENDENCY)
        return false;
    const char *needer = fault->needer ? shim_base_name(fault->needer->module.path) : "the program";
    bool has_stand_in = stand_in_for(engine, &fault->name) != NULL;
    if (fault->opening->is_optional && !has_stand_in)
        return true;
    if (!has_stand_in)
        shim_push_new(bundle->arena, &bundle->uncured,
                      shim_format(bundle->arena,
                                  "%s, which %s needs, has no stand-in, so it starts only where that is "
                                  "installed; copy the library in, or leave --stand-ins-only out",
                                  fault->name.file, needer));
    return !has_stand_in;
}

// `reason` may be NULL.
static void enter(struct account *account, const struct fault *fault, const char *reason, bool run_cures)
{
    struct bundle *bundle = account->bundle;
    if (is_hollow(fault) && (!run_cures || bundle->takes_stand_ins_only))
        shim_push_new(bundle->arena, &account->stood_in, fault->name.file);
    else if (reason || !enter_for_vendor(account, fault))
        shim_push_new(bundle->arena, &bundle->uncured,
                      reason ? reason : sentence_for(bundle->arena, fault, run_cures));
}

static void close_account(const struct account *account)
{
    struct bundle *bundle = account->bundle;
    bool several = account->stood_in.count > 1;
    if (account->stood_in.count && !bundle->takes_stand_ins_only)
        shim_push_new(
            bundle->arena, &bundle->uncured,
            shim_format(bundle->arena,
                        "%s %s not installed. The program starts, but cannot use %s; `cudashim doctor` "
                        "says what to install, and --stand-ins-only accepts this",
                        shim_join(bundle->arena, &account->stood_in, " and "), several ? "are" : "is",
                        several ? "them" : "it"));
}

static void check_majors(struct bundle *bundle, const struct prediction *prediction)
{
    if (majors_in(prediction).count > 1)
        shim_push_new(
            bundle->arena, &bundle->uncured,
            "two CUDA major versions would be in one process; `cudashim doctor` says whose they are");
}

static const struct problem *problem_about(const struct process_group *group,
                                           const struct bundled_process *process, const struct fault *fault)
{
    FOR_EACH (const struct problem, problem, group->solution.problems)
        if (problem->fault->prediction->launch == process->launch &&
            shim_equal(problem->fault->name.file, fault->name.file))
            return problem;
    return NULL;
}

static const char *special_reason(const struct planner *planner, const struct problem *problem,
                                  const struct fault *fault)
{
    struct shim_arena *arena = planner->arena;
    const char *current =
        fault->gets ? NULL : passed_over_in_current_directory(planner->engine, fault->name.file);
    if (current)
        return shim_format(
            arena, "'%s' is found only from the current directory, which a bundle cannot count on; %s",
            shim_os_native_path(arena, current),
            fault->name.library ? "to take that copy along, name its folder in CUDASHIM_PATH"
                                : "copy it beside the program");
    if (!problem || !problem->refusal)
        return NULL;
    return shim_format(arena, "%s; `cudashim doctor` says what to install",
                       refusal_text(arena, problem->refusal));
}

static void enter_group(struct account *account, const struct planner *planner,
                        const struct process_group *group)
{
    FOR_EACH (const struct bundled_process, process, group->processes) {
        struct prediction *left =
            group->is_followed ? group->solution.after.items[process_at] : process->present;
        size_t count = planner->bundle->uncured.count;
        FOR_EACH (const struct fault, fault, left->faults) {
            const struct problem *problem = problem_about(group, process, fault);
            if (fault->is_excusable && !(problem && problem->fault->is_excusable && is_serious(problem)))
                continue;
            enter(account, fault, special_reason(planner, problem, fault),
                  problem && problem->cure && !problem->obstacle);
        }
        check_majors(planner->bundle, left);
        // Code may do without a library, and then leave the GPU unused.
        const struct lookup *unmet = count == planner->bundle->uncured.count &&
                                             group->solution.after.items[process_at] == process->followed
                                         ? first_unmet_choice(process->followed, left)
                                         : NULL;
        if (unmet && !unmet->opening->is_speculative && !unmet->opening->is_from_text)
            shim_push_new(planner->arena, &planner->bundle->uncured,
                          only_run_gives(planner->arena, unmet->name, unmet->needer));
    }
}

void account_for_faults(struct planner *planner)
{
    struct account account = {.bundle = planner->bundle};
    FOR_EACH (const struct process_group, group, planner->groups)
        if (group->is_served)
            enter_group(&account, planner, group);
    close_account(&account);
}

void account_for_problems(struct bundle *bundle, const struct solutions *solutions)
{
    struct account account = {.bundle = bundle};
    FOR_EACH (const struct solution, solution, *solutions) {
        FOR_EACH (const struct problem, problem, solution->problems)
            if (is_serious(problem))
                enter(&account, problem->fault, NULL, problem->cure && !problem->obstacle);
        FOR_EACH (const struct prediction, prediction, solution->before)
            check_majors(bundle, prediction);
    }
    close_account(&account);
}

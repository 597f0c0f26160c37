#include "apply/bundle/verdict.h"

#include "engine/verify.h"

static const char *only_run_gives(struct shim_arena *arena, const char *file, const struct loaded *needer)
{
    return shim_format(arena, "a bundle has no way to give %s to %s; use `cudashim run`", file,
                       needer ? shim_base_name(needer->module.path) : "the program");
}

static const char *sentence_for(struct shim_arena *arena, const struct failure *failure, bool run_cures)
{
    const char *file = failure->name.file;
    const char *needer = failure->needer ? shim_base_name(failure->needer->module.path) : "the program";
    if (!failure->name.library)
        return shim_format(arena,
                           "%s, which %s needs, %s, and is not one of NVIDIA's; `cudashim doctor` says more",
                           file, needer, failure->missing ? "is too old" : "cannot be loaded");
    if (run_cures)
        return only_run_gives(arena, file, failure->needer);
    if (failure->gets)
        return shim_format(arena,
                           "'%s' will not do as %s (%s), and nothing here can take its place; `cudashim "
                           "doctor` says what to install",
                           failure->gets->module.path, file,
                           failure->missing
                               ? shim_format(arena, "it lacks %s", failure->missing->symbols.items[0])
                               : failure->gets->reason);
    if (stand_in_for(failure->prediction->engine, &failure->name))
        return shim_format(
            arena,
            "%s, which %s needs, is not installed; `cudashim doctor` says how to install it, and "
            "--gpu-optional lets the code load without",
            file, needer);
    if (comes_with_driver(&failure->name))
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
    struct shim_strings stood_in;
};

// Returns false if the failure has nothing to do with leaving NVIDIA's files out.
static bool enter_for_vendor(struct account *account, const struct failure *failure)
{
    struct bundle *bundle = account->bundle;
    struct engine *engine = failure->prediction->engine;
    if (!bundle->takes_stand_ins_only || !failure->name.library || failure->gets ||
        failure->need != NEED_DEPENDENCY)
        return false;
    const char *needer = failure->needer ? shim_base_name(failure->needer->module.path) : "the program";
    bool has_stand_in = stand_in_for(engine, &failure->name) != NULL;
    if (failure->load->may_fail && !has_stand_in)
        return true;
    if (!has_stand_in)
        shim_push_new(bundle->arena, &bundle->uncured,
                      shim_format(bundle->arena,
                                  "%s, which %s needs, has no stand-in, so it starts only where that is "
                                  "installed; copy the library in, or leave --stand-ins-only out",
                                  failure->name.file, needer));
    return !has_stand_in;
}

// `reason` may be NULL.
static void enter(struct account *account, const struct failure *failure, const char *reason, bool run_cures)
{
    struct bundle *bundle = account->bundle;
    if (is_empty_stand_in_only(failure) && (!run_cures || bundle->takes_stand_ins_only))
        shim_push_new(bundle->arena, &account->stood_in, failure->name.file);
    else if (reason || !enter_for_vendor(account, failure))
        shim_push_new(bundle->arena, &bundle->uncured,
                      reason ? reason : sentence_for(bundle->arena, failure, run_cures));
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

static const struct diagnosis *diagnosis_of(const struct bundled_group *group,
                                            const struct bundled_process *process,
                                            const struct failure *failure)
{
    FOR_EACH (const struct diagnosis, diagnosis, group->solution.diagnoses)
        if (diagnosis->failure->prediction->process == process->described &&
            shim_equal(diagnosis->failure->name.file, failure->name.file))
            return diagnosis;
    return NULL;
}

static const char *special_reason(const struct planner *planner, const struct diagnosis *diagnosis,
                                  const struct failure *failure)
{
    struct shim_arena *arena = planner->arena;
    const char *current =
        failure->gets ? NULL : passed_over_in_current_directory(planner->engine, failure->name.file);
    if (current)
        return shim_format(
            arena, "'%s' is found only from the current directory, which a bundle cannot count on; %s",
            shim_os_native_path(arena, current),
            failure->name.library ? "to take that copy along, name its folder in CUDASHIM_PATH"
                                  : "copy it beside the program");
    if (!diagnosis || !diagnosis->refusal)
        return NULL;
    return shim_format(arena, "%s; `cudashim doctor` says what to install",
                       refusal_text(arena, diagnosis->refusal));
}

static void enter_group(struct account *account, const struct planner *planner,
                        const struct bundled_group *group)
{
    FOR_EACH (const struct bundled_process, process, group->processes) {
        struct prediction *left =
            group->is_followed ? group->solution.after.items[process_at] : process->present;
        size_t count = planner->bundle->uncured.count;
        FOR_EACH (const struct failure, failure, left->failures) {
            const struct diagnosis *diagnosis = diagnosis_of(group, process, failure);
            if (failure->is_optional &&
                !(diagnosis && diagnosis->failure->is_optional && is_serious(diagnosis)))
                continue;
            enter(account, failure, special_reason(planner, diagnosis, failure),
                  diagnosis && diagnosis->cure && !diagnosis->obstacle);
        }
        check_majors(planner->bundle, left);
        // Code may do without a library, and then leave the GPU unused.
        const struct search *unmet = count == planner->bundle->uncured.count &&
                                             group->solution.after.items[process_at] == process->followed
                                         ? first_unmet_choice(process->followed, left)
                                         : NULL;
        if (unmet && unmet->load->necessity != NECESSITY_GUESSED && !unmet->load->is_from_text)
            shim_push_new(planner->arena, &planner->bundle->uncured,
                          only_run_gives(planner->arena, unmet->name, unmet->needer));
    }
}

void account_for_failures(struct planner *planner)
{
    struct account account = {.bundle = planner->bundle};
    FOR_EACH (const struct bundled_group, group, planner->groups)
        if (group->is_served)
            enter_group(&account, planner, group);
    close_account(&account);
}

void account_for_diagnoses(struct bundle *bundle, const struct solutions *solutions)
{
    struct account account = {.bundle = bundle};
    FOR_EACH (const struct solution, solution, *solutions) {
        FOR_EACH (const struct diagnosis, diagnosis, solution->diagnoses)
            if (is_serious(diagnosis))
                enter(&account, diagnosis->failure, NULL, diagnosis->cure && !diagnosis->obstacle);
        FOR_EACH (const struct prediction, prediction, solution->before)
            check_majors(bundle, prediction);
    }
    close_account(&account);
}

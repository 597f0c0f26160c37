// Whether the tree that a bundle leaves verifies, and if not, why.
#include "apply/bundle/planner.h"

#include "inputs/folder.h"
#include "inputs/launcher.h"
#include "inputs/script.h"
#include "inputs/text_file.h"
#include "os/paths.h"

static const char *sentence_for(struct shim_arena *arena, const struct fault *fault, bool run_cures)
{
    const char *file = fault->name.file;
    const char *needer = fault->needer ? shim_base_name(fault->needer->module.path) : "the program";
    if (!fault->name.library)
        return shim_format(arena,
                           "%s, which %s needs, %s, and is not one of NVIDIA's; `cudashim doctor` says more",
                           file, needer, fault->gap ? "is too old" : "cannot be loaded");
    if (run_cures)
        return shim_format(arena, "a bundle has no way to give %s to %s; use `cudashim run`", file, needer);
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

static const struct problem *problem_about(const struct household *household, const struct tenant *tenant,
                                           const struct fault *fault)
{
    FOR_EACH (const struct problem, problem, household->solution.problems)
        if (problem->fault->prediction->launch == tenant->launch &&
            shim_equal(problem->fault->name.file, fault->name.file))
            return problem;
    return NULL;
}

static const char *special_reason(const struct planner *planner, const struct household *household,
                                  const struct fault *fault)
{
    struct shim_arena *arena = planner->arena;
    const struct fault *refusal = refusal_for(&household->solution, fault->name.file);
    const char *current =
        fault->gets ? NULL : passed_over_in_current_directory(planner->engine, fault->name.file);
    if (current)
        return shim_format(
            arena, "'%s' is found only from the current directory, which a bundle cannot count on; %s",
            shim_os_native_path(arena, current),
            fault->name.library ? "to take that copy along, name its folder in CUDASHIM_PATH"
                                : "copy it beside the program");
    if (!refusal)
        return NULL;
    return shim_format(arena, "%s; `cudashim doctor` says what to install",
                       shortfall_text(arena, refusal->name.file, refusal->gap->symbols.items[0],
                                      refusal->needer->home->path));
}

static void enter_household(struct account *account, const struct planner *planner,
                            const struct household *household)
{
    FOR_EACH (const struct tenant, tenant, household->tenants) {
        const struct prediction *left = tenant->final ? tenant->final : tenant->present;
        FOR_EACH (const struct fault, fault, left->faults) {
            const struct problem *problem = problem_about(household, tenant, fault);
            if (fault->is_excusable && !(problem && problem->fault->is_excusable && is_serious(problem)))
                continue;
            enter(account, fault, special_reason(planner, household, fault),
                  problem && problem->cure && !problem->obstacle);
        }
        check_majors(planner->bundle, left);
    }
}

void account_for_faults(struct planner *planner)
{
    struct account account = {.bundle = planner->bundle};
    FOR_EACH (const struct household, household, planner->households)
        if (household->is_served)
            enter_household(&account, planner, household);
    close_account(&account);
}

void warn_of_scripts(struct planner *planner)
{
    struct shim_arena *arena = planner->arena;
    struct shim_texts files = main_files(arena, planner->bundle->root);
    FOR_EACH (const char, file, files) {
        if (!is_script(arena, file) || read_launcher(arena, file))
            continue;
        const char *text = shim_read_whole(arena, file, LARGEST_TEXT_FILE, NULL);
        FOR_EACH (const struct household, household, planner->households)
            if (text && household->launcher && household->needs_launcher &&
                strstr(text, shim_format(arena, "/%s", shim_base_name(household->program))) &&
                !strstr(text, shim_base_name(household->launcher)))
                shim_push(arena, &planner->bundle->warnings,
                          shim_format(arena, "if the script '%s' starts '%s', make it start '%s' instead",
                                      file, household->program, household->launcher));
    }
}

void verify_bundle(struct bundle *bundle, struct engine *engine)
{
    forget_own_variables(engine);
    engine->settings.skips_own_path = true;
    engine->machine.only_folder = bundle->takes_stand_ins_only ? bundle->root : NULL;
    struct account account = {.bundle = bundle};
    struct solutions solutions = solve_jobs(engine);
    FOR_EACH (const struct solution, solution, solutions) {
        FOR_EACH (const struct problem, problem, solution->problems)
            if (is_serious(problem))
                enter(&account, problem->fault, NULL, problem->cure && !problem->obstacle);
        FOR_EACH (const struct prediction, prediction, solution->before)
            check_majors(bundle, prediction);
    }
    close_account(&account);
}

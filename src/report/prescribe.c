// Which fix to print. One that cudashim carries out is printed only if the engine has verified it.
#include "report/causes.h"

#include "base/text.h"
#include "os/files.h"
#include "report/advice.h"
#include "report/install/install.h"

static const char *install_for(const struct examination *examination, const struct cause *cause,
                               struct finding *finding)
{
    struct faults faults = {0};
    FOR_EACH (const struct problem, problem, cause->libraries)
        shim_push(examination->arena, &faults, problem->fault);
    struct shim_texts commands = install_commands(examination, &faults);
    finding->alternative = commands.count > 1 ? commands.items[1] : NULL;
    return commands.items[0];
}

// Whoever can write to a directory that is registered can run code in every program.
static const char *register_command(struct shim_arena *arena, const char *library)
{
    const char *directory = shim_os_real_path(arena, shim_directory_of(arena, library));
    if (!shim_starts_with(directory, "/usr/") || may_write_in(directory) ||
        shim_os_stat(arena, directory).anyone_writes)
        return commented(
            arena, shim_format(arena, "as root, copy %s and its family to /usr/local/lib, and run ldconfig",
                               library));
    return shim_format(arena,
                       "printf '%%s\\n' %s | sudo tee -a /etc/ld.so.conf.d/cuda-local.conf && sudo ldconfig",
                       pasted(arena, directory));
}

// Nothing that is on the machine can be linked.
static const char *fix_by_hand(const struct examination *examination, const struct cause *cause,
                               struct finding *finding)
{
    struct shim_arena *arena = examination->arena;
    const struct problem *problem = cause->libraries.items[0];
    const struct fault *fault = problem->fault;
    if (!fault->name.library && fault->gap)
        return commented(arena, shim_format(arena, "get a %s that has %s, or a build of %s for this system",
                                            fault->name.file, fault->gap->symbols.items[0],
                                            shim_base_name(fault->gap->importer->module.path)));
    if (!fault->name.library)
        return other_library_advice(arena, examination->engine->system,
                                    fault->lookup->file ? fault->lookup->file : fault->name.file);
    if (fault->gets && shim_is_dll(fault->name.file) && (problem->fits || fault->gets->defect))
        return renaming_command(arena, fault->gets->module.path);
    if (examination->engine->platform != SHIM_HOST_PLATFORM && is_fully_replaced(&fault->name))
        return shim_format(arena, "%s  # with the cudashim for its platform",
                           run_command_for(examination, cause->job, ""));
    if (!problem->fits)
        return install_for(examination, cause, finding);
    if (fault->prediction->home.is_secure)
        return register_command(arena, problem->fits->module.path);
    if (fault->need == NEED_SYMBOL)
        return shim_format(arena, "export LD_PRELOAD=%s:\"$LD_PRELOAD\"  # if built for this version",
                           pasted(arena, problem->fits->module.path));
    add_evidence(arena, finding, "why",
                 "no search path gives it that copy without changing what other code gets");
    return commented(arena,
                     shim_format(arena, "give %s a run path to that copy, or an environment of its own",
                                 fault->needer ? shim_base_name(fault->needer->module.path) : "it"));
}

static bool has_gpu(struct shim_machine *machine)
{
    return shim_kernel_module(machine) && shim_exists(machine->arena, "/dev/nvidiactl");
}

static bool is_whole_cure(const struct problem *problem)
{
    const struct shim_name *name = &problem->fault->name;
    return problem->cure && (!problem->cure->to_stand_in || is_fully_replaced(name) || is_the_driver(name) ||
                             is_part_of_absent_driver(problem->fault));
}

// The command that would be pasted, and the problem as the plan of that very command leaves it.
struct trial_run {
    struct job job;
    struct problem problem;
    bool is_gpu_optional;
};

static void solve_again(struct engine *engine, struct trial_run *trial, const struct launch *launch)
{
    const char *name = trial->problem.fault->name.file;
    struct solution solution =
        solve(engine, &trial->job.launches,
              trial->job.start || trial->job.command.count ? CURE_BY_RUN : CURE_BY_LINKS, NULL);
    trial->problem.cure = NULL;
    FOR_EACH (const struct problem, problem, solution.problems)
        if (problem->fault->prediction->launch == launch && shim_equal(problem->fault->name.file, name))
            trial->problem = *problem;
}

// An import, a plug-in or a child gets an empty stand-in only if that is asked for.
static void try_gpu_optional(struct engine *engine, struct trial_run *trial)
{
    const struct fault *fault = trial->problem.fault;
    if (trial->problem.cure || trial->problem.fits || engine->is_gpu_optional ||
        !stand_in_for(engine, &fault->name))
        return;
    struct trial_run with = {trial->job, trial->problem, .is_gpu_optional = true};
    engine->is_gpu_optional = true;
    solve_again(engine, &with, fault->prediction->launch);
    engine->is_gpu_optional = false;
    if (with.problem.cure)
        *trial = with;
}

// In a folder, a program was solved with its plug-ins and the libraries around it, but `cudashim run` sees
// only the program.
static struct trial_run try_command(const struct examination *examination, const struct cause *cause)
{
    struct trial_run trial = {*cause->job, .problem = *cause->libraries.items[0]};
    const struct launch *first = trial.job.launches.items[0];
    if (trial.job.python || trial.job.command.count ||
        (trial.job.launches.count == 1 && !(first->program && first->companions)) || !trial.problem.cure)
        return trial;
    const struct fault *fault = trial.problem.fault;
    const struct launch *launch = fault->prediction->launch;
    trial.job.launches = (struct launches){0};
    if (fault->opening->kind == OPENING_START || !launch->files.count) {
        struct launch *alone = KEEP(examination->arena, struct launch, first);
        alone->companions = NULL;
        shim_push(examination->arena, &trial.job.launches, alone);
        launch = alone;
    } else {
        trial.job = (struct job){.path = examination->input->path,
                                 .launches = all_launches(examination->engine->workload)};
    }
    solve_again(examination->engine, &trial, launch);
    return trial;
}

static bool all_have_stand_ins(struct engine *engine, const struct cause *cause)
{
    FOR_EACH (const struct problem, problem, cause->libraries)
        if (!problem->cure && !stand_in_for(engine, &problem->fault->name))
            return false;
    return true;
}

static const char *how_far_it_runs(struct shim_arena *arena, const struct problem *problem,
                                   const struct finding *finding)
{
    const struct shim_name *name = &problem->fault->name;
    bool ends_at_call = problem->cure->is_required && has_gpu(&problem->fault->prediction->engine->machine);
    return !ends_at_call && finding->kind == KIND_MISSING && name->library->traits & SHIM_OPENS_DRIVER
               ? "runs as with no GPU"
               : shim_format(arena, "runs until it calls %s", name->stem);
}

static const char *despite_obstacle(struct shim_arena *arena, const struct problem *problem, const char *run)
{
    const char *obstacle = problem->obstacle ? problem->obstacle->name.file : "two CUDA major versions";
    // It may lie in a module or a plug-in that the user never loads.
    return problem->obstacle && problem->starts && !problem->mixes_majors
               ? shim_format(arena, "this leaves the problem with %s, but cures this one: %s", obstacle, run)
               : shim_format(arena, "first mend the problem with %s; then: %s", obstacle, run);
}

void prescribe(const struct examination *examination, const struct cause *cause, struct finding *finding)
{
    struct shim_arena *arena = examination->arena;
    struct trial_run trial = try_command(examination, cause);
    try_gpu_optional(examination->engine, &trial);
    const struct problem *problem = &trial.problem;
    bool links = is_the_driver(&problem->fault->name) && links_as_it_runs(arena, &trial.job);
    const char *run = run_command_for(
        examination, &trial.job,
        shim_format(arena, "%s%s", links ? "--build " : "", trial.is_gpu_optional ? "--gpu-optional " : ""));
    if (problem->fault->prediction->home.is_secure)
        add_evidence(arena, finding, "why",
                     "it is set-uid or has file capabilities, so the loader ignores the environment, and "
                     "cudashim with it");
    const char *bundle = examination->bundle_verifies ? bundle_command_for(examination) : NULL;
    bool run_verifies = is_whole_cure(problem) && !problem->obstacle && !problem->mixes_majors;
    bool lacks_driver =
        run_verifies && problem->cure->to_stand_in && comes_with_driver(&problem->fault->name);
    if (lacks_driver)
        add_evidence(arena, finding, "here", "with cudashim it starts, and CUDA calls say \"no device\"");
    if (lacks_driver && has_gpu(&examination->engine->machine)) {
        finding->fix = install_for(examination, cause, finding);
        finding->stopgap = run;
    } else if (bundle && (examination->has_bundle || !run_verifies)) {
        finding->fix = bundle;
        finding->alternative = run_verifies ? run : NULL;
    } else if (run_verifies) {
        finding->fix = run;
        if (bundle)
            finding->alternative = shim_format(arena, "%s  # for good", bundle);
        else if (examination->bundle_refusal)
            finding->alternative = commented(
                arena, shim_format(arena, "a bundle is not possible yet: %s", examination->bundle_refusal));
    } else if (is_whole_cure(problem)) {
        finding->fix = commented(
            arena, despite_obstacle(arena, problem, in_shell_of(arena, examination->engine->system, run)));
    } else {
        finding->fix = fix_by_hand(examination, cause, finding);
        if (problem->cure && problem->starts && all_have_stand_ins(examination->engine, cause))
            finding->stopgap = shim_format(arena, "%s  # %s", run, how_far_it_runs(arena, problem, finding));
    }
}

// Libraries of NVIDIA's that code does without, or may never ask for. Nothing is shown to fail, but the code
// may then leave the GPU unused, so each is a doubt.
#include "report/advice.h"

#include "base/text.h"
#include "report/install/install.h"

struct misses {
    struct faults faults; // one for each library, of whatever version
    struct shim_texts names;
    const struct job *job;             // of the first
    const struct shim_candidate *fits; // likewise; may be NULL
};

static bool is_guess(const struct fault *fault)
{
    return fault->opening->kind == OPENING_GUESS && !fault->opening->is_observed;
}

// Code that names several versions of a library tries them in turn.
static bool has_another_version(const struct solution *solution, const struct problem *problem)
{
    const struct fault *fault = problem->fault;
    FOR_EACH (const struct opening, opening, fault->prediction->openings)
        FOR_EACH (const struct loaded, object, opening->objects)
            if (shim_equal(object->name.stem, fault->name.stem))
                return true;
    FOR_EACH (const struct problem, other, solution->problems)
        if (!problem->fits && other->fits && shim_equal(other->fault->name.stem, fault->name.stem))
            return true;
    return false;
}

bool is_loaded_by_any(const struct solution *solution, const struct fault *fault)
{
    FOR_EACH (const struct prediction, prediction, solution->before)
        if (loaded_as(prediction, fault->name.file))
            return true;
    return false;
}

// An extra that a package tries has shown that it does without the library.
static bool is_for_an_extra(const struct fault *fault)
{
    FOR_EACH (const struct fault, other, fault->prediction->faults)
        if (other->opening->kind == OPENING_PLUG_IN && other->opening->is_speculative &&
            other->name.library == fault->name.library)
            return true;
    return false;
}

// Programs name many add-ons that few users install. Those that have a stand-in are what GPU work rests on.
static bool is_worth_a_guess(const struct examination *examination, const struct fault *fault)
{
    return examination->input->kind != INPUT_MACHINE &&
           (comes_with_driver(&fault->name) || stand_in_for(examination->engine, &fault->name));
}

// One of NVIDIA's libraries is installed without what it needs.
static bool is_needed_by_nvidias(const struct fault *fault)
{
    return fault->need != NEED_BY_NAME && fault->needer && fault->needer->name.library &&
           !comes_with_driver(&fault->name);
}

static bool may_cost_the_gpu(const struct examination *examination, const struct solution *solution,
                             const struct problem *problem)
{
    const struct fault *fault = problem->fault;
    // A wheel that no module reaches may be another wheel's dependency.
    if (!fault->name.library || fault->need == NEED_SYMBOL || fault->is_knock_on || is_serious(problem) ||
        (fault->opening->is_speculative && (!problem->fits || is_loaded_by_any(solution, fault))) ||
        fault->lookup->depends_on_order || is_the_driver(&fault->name) || is_fully_replaced(&fault->name) ||
        is_for_an_extra(fault))
        return false;
    if (is_guess(fault) &&
        (has_another_version(solution, problem) ||
         !shim_suits_modules(examination->arena, &fault->prediction->home.modules, &fault->name)))
        return false;
    if (is_needed_by_nvidias(fault))
        return true;
    // With no GPU, there is none to lose.
    bool has_gpu = examination->target.gpus.count && !examination->target.has_named_gpus;
    return problem->fits || (has_gpu && (!is_guess(fault) || is_worth_a_guess(examination, fault)));
}

// Where several versions are missed, it is not known which is wanted.
static void add_miss(struct shim_arena *arena, struct misses *misses, const struct fault *fault)
{
    FOR_EACH (const struct fault, known, misses->faults) {
        if (!shim_equal(known->name.stem, fault->name.stem))
            continue;
        if (!shim_equal(known->name.file, fault->name.file))
            misses->names.items[known_at] = fault->name.stem;
        return;
    }
    shim_push(arena, &misses->names, fault->name.file);
    shim_push(arena, &misses->faults, (struct fault *)fault);
}

static void report_misses(const struct examination *examination, const struct misses *misses)
{
    struct shim_arena *arena = examination->arena;
    if (!misses->faults.count)
        return;
    const struct fault *fault = misses->faults.items[0];
    const char *who = package_behind(arena, fault->opening, fault->needer);
    who = who ? who : fault->needer ? shim_base_name(fault->needer->home->path) : "a program";
    const char *asks = shim_format(arena, "%s %s %s", who,
                                   fault->opening->seen.failure  ? "asked for"
                                   : is_needed_by_nvidias(fault) ? "needs"
                                                                 : "may ask for",
                                   shim_join(arena, &misses->names, ", "));
    const char *verb = misses->names.count > 1 ? "are" : "is";
    // Nobody should install gigabytes on a guess.
    bool is_open = is_guess(fault) && !comes_with_driver(&fault->name);
    if (misses->fits)
        add_doubt(examination->report,
                  shim_format(arena, "%s, which %s installed where it does not look, %s %s", asks, verb,
                              misses->names.count > 1 ? "such as" : "in",
                              shown(arena, shim_directory_of(arena, misses->fits->module.path))),
                  watch_command_for(examination, misses->job));
    else
        add_doubt(examination->report, shim_format(arena, "%s, which %s not installed", asks, verb),
                  is_open ? watch_command_for(examination, misses->job)
                          : install_commands(examination, &misses->faults).items[0]);
}

void check_misses(const struct examination *examination)
{
    enum {
        MISPLACED,
        ABSENT,
        ABSENT_FROM_DRIVER,
        KIND_COUNT
    };
    struct misses all[KIND_COUNT] = {0};
    FOR_EACH (const struct solution, solution, examination->solutions) {
        FOR_EACH (const struct problem, problem, solution->problems) {
            if (!may_cost_the_gpu(examination, solution, problem))
                continue;
            const struct fault *fault = problem->fault;
            struct misses *misses = &all[problem->fits                     ? MISPLACED
                                         : comes_with_driver(&fault->name) ? ABSENT_FROM_DRIVER
                                                                           : ABSENT];
            if (!misses->faults.count)
                *misses = (struct misses){.job = examination->engine->workload->jobs.items[solution_at],
                                          problem->fits};
            add_miss(examination->arena, misses, fault);
        }
    }
    for (size_t i = 0; i < KIND_COUNT; i++)
        report_misses(examination, &all[i]);
}

// Holds the causes that an error can have against what doctor has found on this machine.
#include "report/errors.h"

#include "base/text.h"
#include "engine/gpus/history.h"
#include "finder/search.h"

struct sorting {
    const struct report *machine;
    struct report causes;
    struct problems maybes;
};

static bool has_old_gpu(const struct report *machine)
{
    FOR_EACH (const struct report_gpu, gpu, machine->gpus)
        if (generation_of(gpu->architecture) && generation_of(gpu->architecture)->last_major)
            return true;
    return false;
}

static bool can_be(const struct report *machine, enum circumstance circumstance)
{
    switch (circumstance) {
    case WHEN_FOUND:
        return false;
    case WHEN_NO_DRIVER:
        return !machine->has_driver;
    case WHEN_DRIVER:
        return machine->has_driver;
    case WHEN_NO_GPU:
        return machine->has_no_gpu;
    case WHEN_GPU:
        return machine->gpus.count > 0;
    case WHEN_OLD_GPU:
        return has_old_gpu(machine);
    default:
        return true;
    }
}

static bool is_about_driver(const struct problem *problem)
{
    return shim_match("libcuda.so*|nvcuda.dll", problem->library);
}

// An error of a CUDA call has nothing to do with the toolkit's libraries being off the path.
static bool confirms(const struct problem *problem, const struct known_error *error)
{
    bool is_for_any_library = shim_match("off-path|damaged", kind_name(problem->kind));
    return shim_match(error->kinds, kind_name(problem->kind)) &&
           (is_about_driver(problem) || !is_for_any_library);
}

static bool take_problems(struct sorting *sorting, const struct known_error *error)
{
    bool is_found = false;
    FOR_EACH (struct problem, problem, sorting->machine->problems) {
        if (confirms(problem, error) && !shim_holds(&sorting->causes.problems, problem))
            shim_push(sorting->machine->arena, &sorting->causes.problems, problem);
        is_found |= confirms(problem, error);
    }
    return is_found;
}

static void add_in_words(struct shim_arena *arena, struct problems *problems, const struct known_error *error)
{
    struct problem *problem = NEW(arena, struct problem);
    problem->headline = headline_for(arena, error);
    add_evidence(arena, problem, "gives", error->message);
    add_evidence(arena, problem, "cure", error->cure);
    shim_push(arena, problems, problem);
}

static const char *whereabouts(struct shim_arena *arena, const struct shim_name *name)
{
    struct shim_machine machine = {.arena = arena};
    struct shim_process bare = {SHIM_HOST_PLATFORM,
                                .library_path = shim_os_variable(arena, HOST_SYSTEM->path_variable)};
    struct shim_request request = {*name, .process = &bare};
    const struct shim_candidate *copy = shim_search(&machine, &request, NULL, NULL).chosen;
    if (!copy)
        return shim_format(arena, "%s is in none of the usual places, though a program may bring its own",
                           name->file);
    bool is_reached = shim_loader_reaches(&machine, &bare, NULL, name->file, &copy->module.object.file);
    return shim_format(arena, "%s is %s, %s", name->file, shown(arena, copy->module.path),
                       is_reached ? "which the loader finds" : "where the loader does not look");
}

const char *explanation(const struct report *machine, const struct known_errors_list *errors,
                        const struct shim_names *libraries, bool in_colour)
{
    struct shim_arena *arena = machine->arena;
    struct sorting sorting = {machine, .causes = {arena, .notes = machine->driver_notes}};
    FOR_EACH (const struct shim_name, name, *libraries)
        add_note(&sorting.causes, whereabouts(arena, name));
    struct known_errors_list open = {0};
    FOR_EACH (const struct known_error, error, *errors)
        if (!take_problems(&sorting, error))
            shim_push(arena, &open, error);
    bool has_cause = sorting.causes.problems.count > 0;
    FOR_EACH (const struct known_error, error, open) {
        // That there is no driver or no GPU is a cause only where nothing tells why.
        bool is_certain = error->when == WHEN_NO_DRIVER || error->when == WHEN_NO_GPU;
        if (can_be(machine, error->when) && !(has_cause && error->when != WHEN_ALWAYS))
            add_in_words(arena, is_certain ? &sorting.causes.problems : &sorting.maybes, error);
    }
    // A broken driver is worth knowing of, though it would give another error.
    FOR_EACH (struct problem, problem, machine->problems)
        if (!sorting.causes.problems.count && !machine->gpus.count && is_about_driver(problem))
            add_note(&sorting.causes,
                     shim_format(arena, "%s; `cudashim doctor` has the cure", problem->headline));
    if (!sorting.causes.problems.count && !sorting.maybes.count) {
        add_note(&sorting.causes,
                 "none of this error's causes is on this machine now; where it was met, they are these");
        FOR_EACH (const struct known_error, error, open)
            add_in_words(arena, &sorting.maybes, error);
    }
    return causes_as_text(&sorting.causes, &sorting.maybes, in_colour);
}

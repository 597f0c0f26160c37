// What was left out or presumed. Each is examined here as far as it can be, or else leaves a doubt.
#include "report/advice.h"

#include "engine/driver.h"
#include "inputs/tree.h"
#include "os/paths.h"

static void check_presumptions(const struct examination *examination, const struct process_group *group,
                               struct prediction *prediction)
{
    struct shim_arena *arena = examination->arena;
    FOR_EACH (const struct load, load, prediction->loads) {
        FOR_EACH (const struct search, search, load->searches) {
            if (!search->is_presumed || !is_cuda_code(prediction, load))
                continue;
            add_doubt(examination->report,
                      shim_format(arena,
                                  "%s finds %s only if its host loads that first or adds it to the path",
                                  search->needer ? shown(arena, search->needer->module.path) : "the code",
                                  shown(arena, search->file)),
                      watch_command_for(examination, group));
            break;
        }
    }
}

static const struct prediction *examine_alone(struct engine *engine, struct process process)
{
    return examine(engine, KEEP(engine->arena, struct process, &process), (struct conditions){0});
}

// Packages ship test programs that were never meant to run where they lie, so their failures are no problem.
static void check_programs_in_packages(const struct examination *examination,
                                       const struct process_group *group)
{
    struct shim_arena *arena = examination->arena;
    FOR_EACH (const char, path, group->programs_in_packages) {
        const struct reading *reading = read_object(examination->engine, path);
        if (reading->defect || !is_program(&reading->object))
            continue;
        const struct prediction *prediction =
            examine_alone(examination->engine, (struct process){.program = path});
        FOR_EACH (const struct failure, failure, prediction->failures) {
            if (failure->is_optional || !failure->name.library || is_part_of_absent_driver(failure))
                continue;
            add_doubt(examination->report,
                      shim_format(arena, "%s, a program that a package may start, does not get a usable %s",
                                  shown(arena, path), failure->name.file),
                      shim_format(arena, "cudashim doctor %s", pasted(arena, path)));
            return;
        }
    }
}

// The package loads these libraries itself, or counts on another that does. So any usable copy that is
// installed with it will serve.
static bool is_at_hand(const struct solution *solution, const struct failure *failure)
{
    struct engine *engine = failure->prediction->engine;
    struct shim_request request = request_in(failure->prediction, failure->needer, &failure->name);
    const struct shim_candidate *real = find_real(engine, &request).chosen;
    if (!real || real->verdict != SHIM_FIT)
        return false;
    FOR_EACH (const char, site, failure->prediction->process->sites)
        if (is_inside(tidy_path(engine->arena, real->module.path), site))
            return true;
    return is_loaded_by_any(solution, failure);
}

static struct failures lacked_by(const struct examination *examination, const struct solution *solution,
                                 const struct optional_module *module)
{
    const struct process *bare = solution->before.items[0]->process;
    struct process process = {bare->program, module->package, .sites = bare->sites};
    add_opened_file(examination->arena, &process,
                    (struct opened_file){module->path, .package = module->package});
    const struct prediction *prediction = examine_alone(examination->engine, process);
    struct failures lacked = {0};
    FOR_EACH (struct failure, failure, prediction->failures)
        if (!failure->is_optional && failure->name.library && !comes_with_driver(&failure->name) &&
            (failure->gets || !is_at_hand(solution, failure)))
            shim_push(examination->arena, &lacked, failure);
    return lacked;
}

static const char *sentence_on(struct shim_arena *arena, const struct optional_module *module,
                               const struct failures *lacked)
{
    struct shim_strings names = {0};
    FOR_EACH (const struct failure, failure, *lacked)
        shim_push_new(arena, &names, failure->name.file);
    return shim_format(arena, "%s loads %s on demand, and that gets no usable %s", module->package,
                       shim_base_name(module->path), shim_join(arena, &names, " or "));
}

// An extra whose library was never installed is as its user chose. Of alternatives, one must load.
static void check_optional_modules(const struct examination *examination, const struct process_group *group,
                                   const struct solution *solution)
{
    struct map served = {0};
    for (int reports = 0; reports < 2; reports++) {
        // The last of several is the one for the newest CUDA.
        for (size_t i = group->optional_modules.count; i > 0; i--) {
            const struct optional_module *module = group->optional_modules.items[i - 1];
            if (module->is_alternative ? map_get(&served, module->package) != NULL : !reports)
                continue;
            struct failures lacked = lacked_by(examination, solution, module);
            examination->report->has_cuda = true;
            if (module->is_alternative && (reports || !lacked.count))
                map_add(examination->arena, &served, module->package, module);
            if (!reports || !lacked.count)
                continue;
            const char *sentence = sentence_on(examination->arena, module, &lacked);
            const struct failure *first = lacked.items[0];
            if (module->is_alternative || first->gets || (first->needer && first->needer->name.library))
                add_doubt(examination->report, sentence, watch_command_for(examination, group));
            else
                add_note(examination->report, sentence);
        }
    }
}

void check_coverage(const struct examination *examination)
{
    const struct workload *workload = examination->engine->workload;
    FOR_EACH (const struct solution, solution, examination->solutions) {
        const struct process_group *group = workload->groups.items[solution_at];
        check_optional_modules(examination, group, solution);
        check_programs_in_packages(examination, group);
        FOR_EACH (struct prediction, prediction, solution->before)
            check_presumptions(examination, group, prediction);
    }
    FOR_EACH (const char, unknown, workload->unknowns)
        add_doubt(examination->report, unknown, watch_command_for(examination, NULL));
    FOR_EACH (const char, note, workload->notes)
        add_note(examination->report, note);
    if (examination->input->kind == INPUT_BUILD_FOLDER && !examination->input->has_code)
        add_note(examination->report, "nothing has been built yet, so no program was examined");
}

// What was examined, and what the loader takes there today.
#include "report/checks.h"

#include "inputs/openings.h"
#include "inputs/tree.h"
#include "os/paths.h"

static const char *const kind_names[] = {
    [INPUT_MACHINE] = "machine",
    [INPUT_PROGRAM] = "program",
    [INPUT_SCRIPT] = "script",
    [INPUT_LIBRARY] = "library",
    [INPUT_PYTHON] = "Python environment",
    [INPUT_LIBTORCH] = "libtorch",
    [INPUT_APPLICATION] = "folder",
    [INPUT_BUILD_FOLDER] = "CMake build folder",
    [INPUT_COMMAND] = "command",
};

struct stock {
    const struct examination *examination;
    struct examined examined;
    struct map counted;
};

static void list_lookup(struct stock *stock, const struct opening *opening, const struct lookup *lookup)
{
    struct shim_arena *arena = stock->examination->arena;
    struct shim_name name;
    if (lookup->result && lookup->file && opening->kind != OPENING_PART && !opening->is_speculative &&
        shim_name_parse(arena, lookup->name, &name))
        list_library(stock->examination->report,
                     (struct report_library){lookup->name, lookup->file, lookup->origin, true});
}

// Of the libraries, those that lie in the input.
static void count(struct stock *stock, const struct prediction *prediction, const struct loaded *object)
{
    struct shim_arena *arena = stock->examination->arena;
    if (!map_add(arena, &stock->counted, object->reading->identity, object))
        return;
    bool is_inputs = !object->lookup->needer && object->opening->kind != OPENING_START;
    FOR_EACH (const char, folder, prediction->engine->workload->folders)
        is_inputs = is_inputs || is_inside(object->module.path, folder);
    if (object == prediction->program)
        stock->examined.programs++;
    else if (is_inputs && object->opening->kind != OPENING_GUESS)
        stock->examined.libraries++;
}

static void take_in(struct stock *stock, const struct prediction *prediction)
{
    stock->examined.packages += prediction->launch->package != NULL;
    stock->examination->report->has_cuda |= prediction->uses_cuda;
    FOR_EACH (const struct opening, opening, prediction->openings) {
        stock->examination->report->has_cuda |= opening->is_from_text;
        FOR_EACH (const struct lookup, lookup, opening->lookups)
            list_lookup(stock, opening, lookup);
        FOR_EACH (const struct loaded, object, opening->objects)
            count(stock, prediction, object);
    }
}

static void list_installed(const struct examination *examination)
{
    struct engine *engine = examination->engine;
    struct shim_process bare = {engine->platform, .library_path = engine->settings.library_path};
    FOR_EACH (const struct shim_candidate, library, engine->workload->installed) {
        const struct shim_module *module = &library->module;
        const char *name = library_name(module);
        list_library(examination->report,
                     (struct report_library){
                         name, module->path, library->origin,
                         shim_loader_reaches(&engine->machine, &bare, NULL, name, &module->object.file)});
    }
}

// nvcc links the runtime into a program, which then depends on nothing of NVIDIA's, and opens the driver.
static bool names_the_driver(const struct examination *examination)
{
    FOR_EACH (const struct job, job, examination->engine->workload->jobs) {
        FOR_EACH (const struct launch, launch, job->launches) {
            const char *file = launch->files.count ? launch->files.items[0]->path : launch->program;
            if (file && !launch->is_one_of_many && !job->python && !job->command.count &&
                shim_file_mentions(examination->arena, file, shim_driver_file(examination->engine->platform),
                                   LARGEST_SEARCHED_PROGRAM))
                return true;
        }
    }
    return false;
}

// A command is examined in parts, one for each environment that its processes had.
static void add_examined(struct report *report, struct examined examined)
{
    const struct examined *last =
        report->examined.count ? report->examined.items[report->examined.count - 1] : NULL;
    if (last && last->kind == kind_names[INPUT_COMMAND]) {
        examined.programs += last->programs;
        examined.libraries += last->libraries;
        report->examined.count--;
    }
    shim_push(report->arena, &report->examined, KEEP(report->arena, struct examined, &examined));
}

void take_stock(const struct examination *examination)
{
    struct report *report = examination->report;
    const struct input *input = examination->input;
    struct stock stock = {examination,
                          .examined = {input->path ? input->path : "", .kind = kind_names[input->kind]}};
    list_installed(examination);
    FOR_EACH (const struct solution, solution, examination->solutions)
        FOR_EACH (const struct prediction, prediction, solution->before)
            take_in(&stock, prediction);
    add_examined(report, stock.examined);
    report->has_cuda = report->has_cuda || (input->kind == INPUT_MACHINE ? report->libraries.count > 0
                                                                         : names_the_driver(examination));
}

// What was examined, and what the loader takes there today.
#include "report/checks.h"

#include "inputs/opened_names.h"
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

struct inventory {
    const struct examination *examination;
    struct examined examined;
    struct map counted;
};

static void list_search(struct inventory *inventory, const struct load *load, const struct search *search)
{
    struct shim_arena *arena = inventory->examination->arena;
    struct shim_name name;
    if (search->result && search->file && load->kind != ROLE_PART && load->necessity != NECESSITY_GUESSED &&
        shim_name_parse(arena, search->name, &name))
        list_library(inventory->examination->report,
                     (struct report_library){search->name, search->file, search->origin, true});
}

// Of the libraries, those that lie in the input.
static void count(struct inventory *inventory, const struct prediction *prediction,
                  const struct loaded *object)
{
    struct shim_arena *arena = inventory->examination->arena;
    if (!map_add(arena, &inventory->counted, object->reading->identity, object))
        return;
    bool is_inputs = !object->search->needer && object->load->kind != ROLE_START;
    FOR_EACH (const char, folder, prediction->engine->workload->folders)
        is_inputs = is_inputs || is_inside(object->module.path, folder);
    if (object == prediction->program)
        inventory->examined.programs++;
    else if (is_inputs && object->load->kind != ROLE_BY_NAME)
        inventory->examined.libraries++;
}

static void take_in(struct inventory *inventory, const struct prediction *prediction)
{
    inventory->examined.packages += prediction->process->package != NULL;
    inventory->examination->report->has_cuda |= prediction->uses_cuda;
    FOR_EACH (const struct load, load, prediction->loads) {
        inventory->examination->report->has_cuda |= load->is_from_text;
        FOR_EACH (const struct search, search, load->searches)
            list_search(inventory, load, search);
        FOR_EACH (const struct loaded, object, load->objects)
            count(inventory, prediction, object);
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
    FOR_EACH (const struct process_group, group, examination->engine->workload->groups) {
        FOR_EACH (const struct process, process, group->processes) {
            const char *file = process->files.count ? process->files.items[0]->path : process->program;
            if (file && !process->is_one_of_many && !group->python && !group->command.count &&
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

void take_inventory(const struct examination *examination)
{
    struct report *report = examination->report;
    const struct input *input = examination->input;
    struct inventory inventory = {
        examination, .examined = {input->path ? input->path : "", .kind = kind_names[input->kind]}};
    list_installed(examination);
    FOR_EACH (const struct solution, solution, examination->solutions)
        FOR_EACH (const struct prediction, prediction, solution->before)
            take_in(&inventory, prediction);
    add_examined(report, inventory.examined);
    report->has_cuda = report->has_cuda || (input->kind == INPUT_MACHINE ? report->libraries.count > 0
                                                                         : names_the_driver(examination));
}

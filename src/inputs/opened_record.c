#include "inputs/opened_record.h"

#include "inputs/manifest.h"
#include "inputs/text_file.h"
#include "os/paths.h"
#include "resolve/walk.h"

#define HEADING                                                                                              \
    "# What `cudashim bundle --run` saw being opened: `name PROGRAM OPENER NAME` or `file PROGRAM PATH "     \
    "[MODULE]`.\n"
#define GPU_OPTIONAL "gpu-optional"
#define NOBODY "-"
#define BY_SONAME "="

struct tree {
    struct workload *workload;
    const char *root;
    size_t first_group;
};

static const char *word_for(const struct tree *tree, const char *path)
{
    struct shim_arena *arena = tree->workload->arena;
    path = tidy_path(arena, path);
    return escaped(arena, is_inside(path, tree->root) ? relative_path(arena, tree->root, path) : path);
}

static const char *path_in(const struct tree *tree, const char *word)
{
    const char *path = shim_equal(word, NOBODY) ? NULL : unescaped(tree->workload->arena, word);
    return path ? path_from(tree->workload->arena, tree->root, path) : NULL;
}

static bool is_same_file(struct shim_arena *arena, const char *a, const char *b)
{
    struct shim_file_info one = shim_os_stat(arena, a);
    struct shim_file_info other = shim_os_stat(arena, b);
    return shim_same_file(&one, &other);
}

static struct process_group *group_for(const struct tree *tree, const char *program)
{
    for (size_t i = tree->first_group; program && i < tree->workload->groups.count; i++) {
        struct process_group *group = tree->workload->groups.items[i];
        const char *own = group->processes.items[0]->program;
        if (own && is_same_file(tree->workload->arena, own, program))
            return group;
    }
    return NULL;
}

// The process that opens the file already, or NULL. Through a link elsewhere, it has another $ORIGIN.
static struct process *process_with(struct shim_arena *arena, const struct process_group *group,
                                    const char *path)
{
    const char *tidy = path ? tidy_path(arena, path) : NULL;
    for (size_t i = 0; tidy && i < group->processes.count; i++) {
        struct process *process = group->processes.items[i];
        const char *companion =
            process->package ? map_get(process->companions, name_key(arena, shim_base_name(path))) : NULL;
        if (companion && is_same_file(arena, companion, path))
            return process;
        FOR_EACH (const struct opened_file, file, process->files)
            if (shim_equal(shim_base_name(file->path), shim_base_name(path)) &&
                shim_equal(tidy_path(arena, file->path), tidy))
                return process;
    }
    return NULL;
}

// `module` is the Python module whose code opened it, or NULL.
static void add_file(const struct tree *tree, struct process_group *group, const char *path,
                     const char *module)
{
    struct shim_arena *arena = tree->workload->arena;
    if (!path || !shim_exists(arena, path) || process_with(arena, group, path))
        return;
    const struct process *host = group->processes.items[0];
    struct process *process = process_with(arena, group, module);
    if (!process || !process->package) {
        process = describe_process(tree->workload, group, host->program);
        process->launcher = host->launcher;
        process->bundle = host->bundle;
        process->companions = host->companions;
        process->sites = host->sites;
    }
    add_opened_file(
        arena, process,
        (struct opened_file){path, true, process->package,
                             .necessity = group->python != NULL ? NECESSITY_OPTIONAL : NECESSITY_REQUIRED,
                             .is_tried_once = true});
}

static void add_name(const struct tree *tree, const struct process_group *group, const char *opener_word,
                     const char *name)
{
    struct shim_arena *arena = tree->workload->arena;
    const char *opener =
        *opener_word == *BY_SONAME ? unescaped(arena, opener_word + 1) : path_in(tree, opener_word);
    for (size_t i = 0; name && i < (opener ? group->processes.count : 1); i++)
        add_opened_name(arena, group->processes.items[i],
                        (struct opened_name){name, opener, .is_observed = true, .only_with_opener = true});
}

// What is about a file that has gone stays on record, and means nothing.
static void apply_line(const struct tree *tree, const char *line)
{
    struct shim_arena *arena = tree->workload->arena;
    struct shim_strings words = shim_split(arena, line, " ");
    if (shim_equal(line, GPU_OPTIONAL)) {
        tree->workload->is_gpu_optional = true;
        return;
    }
    if (*line == '#' || !shim_push_new(arena, &tree->workload->recorded, line))
        return;
    struct process_group *group = words.count > 2 ? group_for(tree, path_in(tree, words.items[1])) : NULL;
    if (group && words.count <= 4 && shim_equal(words.items[0], "file"))
        add_file(tree, group, path_in(tree, words.items[2]),
                 words.count == 4 ? path_in(tree, words.items[3]) : NULL);
    else if (group && words.count == 4 && shim_equal(words.items[0], "name"))
        add_name(tree, group, words.items[2], unescaped(arena, words.items[3]));
}

void add_recorded_loads(struct workload *workload, const struct input *input, size_t first_group)
{
    struct tree tree = {workload, input->root, first_group};
    struct shim_strings lines = {0};
    if (input->root)
        read_lines(workload->arena, shim_path(workload->arena, input->root, OPENED_RECORD_NAME), &lines);
    workload->recorded.count = 0;
    FOR_EACH (const char, line, lines)
        apply_line(&tree, line);
}

// The place of one of NVIDIA's libraries is for the bundle to decide.
static const char *opener_word(const struct tree *tree, const struct seen_load *load)
{
    struct shim_arena *arena = tree->workload->arena;
    const char *opener = opener_of(load);
    struct shim_object object;
    if (opener && !shim_object_read(arena, opener, NULL, &object) && object.soname &&
        shim_is_nvidias(arena, object.soname))
        return shim_format(arena, BY_SONAME "%s", escaped(arena, object.soname));
    return opener ? word_for(tree, opener) : NOBODY;
}

static bool leads_to_cuda(struct shim_arena *arena, const char *file)
{
    struct shim_machine machine = {.arena = arena};
    struct view view = empty_view(&machine, (struct shim_process){.platform = SHIM_HOST_PLATFORM});
    view.is_quick = true;
    struct walk walk = {&view, {.name = file}, .only_looks = true};
    walk_load(&walk);
    // What is not found from here may be found from its host.
    return walk.has_cuda || first_unresolved(&walk);
}

static bool asks_for_cuda(struct shim_arena *arena, const struct seen_process *process, const char *file)
{
    struct seen_loads needed = names_needed_by(arena, process);
    FOR_EACH (const struct seen_load, load, needed)
        if (is_same_file(arena, load->caller, file))
            return true;
    return false;
}

// The first module of a package that is, or depends on, the code that opened the file; or NULL.
static const char *module_behind(struct shim_arena *arena, const struct seen_process *process,
                                 const struct process_group *group, const struct seen_load *opened)
{
    struct shim_machine machine = {.arena = arena};
    struct view view = empty_view(&machine, (struct shim_process){.platform = SHIM_HOST_PLATFORM});
    for (size_t i = 0; group->python && opener_of(opened) && process->loads.items[i] != opened; i++) {
        const char *file = process->loads.items[i]->file;
        const struct process *described = *file ? process_with(arena, group, file) : NULL;
        if (!described || !described->package)
            continue;
        struct walk walk = {&view, .load.name = file};
        walk_load(&walk);
        FOR_EACH (const struct shim_module, module, walk.modules)
            if (is_same_file(arena, module->path, opened->caller))
                return file;
    }
    return NULL;
}

static void record_file(const struct tree *tree, const struct seen_process *process,
                        const struct process_group *group, const struct seen_load *load)
{
    struct shim_arena *arena = tree->workload->arena;
    const char *module = module_behind(arena, process, group, load);
    apply_line(tree, shim_format(arena, "file %s %s%s%s", word_for(tree, group->processes.items[0]->program),
                                 word_for(tree, load->file), module ? " " : "",
                                 module ? word_for(tree, module) : ""));
}

static void record_process(const struct tree *tree, const struct seen_process *process,
                           const struct process_group *group)
{
    struct shim_arena *arena = tree->workload->arena;
    const char *program = word_for(tree, group->processes.items[0]->program);
    FOR_EACH (const struct seen_load, load, process->loads)
        if (*load->file && !shim_is_nvidias(arena, shim_base_name(load->file)) &&
            !(group->python && process_with(arena, group, load->file)) &&
            (leads_to_cuda(arena, load->file) || asks_for_cuda(arena, process, load->file)))
            record_file(tree, process, group, load);
    struct seen_loads needed = names_needed_by(arena, process);
    FOR_EACH (const struct seen_load, load, needed)
        apply_line(tree, shim_format(arena, "name %s %s %s", program, opener_word(tree, load),
                                     escaped(arena, load->name)));
}

struct seen_processes record_loads(struct workload *workload, const struct input *input,
                                   const struct observation *observation)
{
    struct tree tree = {workload, .root = input->root};
    struct seen_processes others = {0};
    FOR_EACH (struct seen_process, process, observation->processes) {
        // Every venv has the same interpreter behind its link.
        const struct process_group *group = is_inside(tidy_path(workload->arena, process->program), tree.root)
                                                ? group_for(&tree, process->program)
                                                : NULL;
        if (group)
            record_process(&tree, process, group);
        else
            shim_push(workload->arena, &others, process);
    }
    return others;
}

const char *opened_record_text(const struct workload *workload)
{
    struct shim_strings lines = {0};
    if (workload->is_gpu_optional)
        shim_push(workload->arena, &lines, GPU_OPTIONAL);
    shim_push_all(workload->arena, &lines, &workload->recorded);
    return lines.count
               ? shim_format(workload->arena, HEADING "%s\n", shim_join(workload->arena, &lines, "\n"))
               : NULL;
}

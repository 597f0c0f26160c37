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
    size_t first_job;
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

static struct job *job_for(const struct tree *tree, const char *program)
{
    for (size_t i = tree->first_job; program && i < tree->workload->jobs.count; i++) {
        struct job *job = tree->workload->jobs.items[i];
        const char *own = job->launches.items[0]->program;
        if (own && is_same_file(tree->workload->arena, own, program))
            return job;
    }
    return NULL;
}

// The launch that opens the file already, or NULL. Through a link elsewhere, it has another $ORIGIN.
static struct launch *launch_with(struct shim_arena *arena, const struct job *job, const char *path)
{
    const char *tidy = path ? tidy_path(arena, path) : NULL;
    for (size_t i = 0; tidy && i < job->launches.count; i++) {
        struct launch *launch = job->launches.items[i];
        const char *companion =
            launch->package ? map_get(launch->companions, name_key(arena, shim_base_name(path))) : NULL;
        if (companion && is_same_file(arena, companion, path))
            return launch;
        FOR_EACH (const struct opened_file, file, launch->files)
            if (shim_equal(shim_base_name(file->path), shim_base_name(path)) &&
                shim_equal(tidy_path(arena, file->path), tidy))
                return launch;
    }
    return NULL;
}

// `module` is the Python module whose code opened it, or NULL.
static void add_file(const struct tree *tree, struct job *job, const char *path, const char *module)
{
    struct shim_arena *arena = tree->workload->arena;
    if (!path || !shim_exists(arena, path) || launch_with(arena, job, path))
        return;
    const struct launch *host = job->launches.items[0];
    struct launch *launch = launch_with(arena, job, module);
    if (!launch || !launch->package) {
        launch = add_launch(tree->workload, job, host->program);
        launch->launcher = host->launcher;
        launch->bundle = host->bundle;
        launch->companions = host->companions;
        launch->sites = host->sites;
    }
    add_opened_file(arena, launch,
                    (struct opened_file){path, true, launch->package, .is_dispensable = job->python != NULL,
                                         .is_tried_once = true});
}

static void add_name(const struct tree *tree, const struct job *job, const char *opener_word,
                     const char *name)
{
    struct shim_arena *arena = tree->workload->arena;
    const char *opener =
        *opener_word == *BY_SONAME ? unescaped(arena, opener_word + 1) : path_in(tree, opener_word);
    for (size_t i = 0; name && i < (opener ? job->launches.count : 1); i++)
        add_opened_name(arena, job->launches.items[i],
                        (struct opened_name){name, opener, .is_observed = true, .only_with_opener = true});
}

// What is about a file that has gone stays on record, and means nothing.
static void apply_line(const struct tree *tree, const char *line)
{
    struct shim_arena *arena = tree->workload->arena;
    struct shim_texts words = shim_split(arena, line, " ");
    if (shim_equal(line, GPU_OPTIONAL)) {
        tree->workload->is_gpu_optional = true;
        return;
    }
    if (*line == '#' || !shim_push_new(arena, &tree->workload->recorded, line))
        return;
    struct job *job = words.count > 2 ? job_for(tree, path_in(tree, words.items[1])) : NULL;
    if (job && words.count <= 4 && shim_equal(words.items[0], "file"))
        add_file(tree, job, path_in(tree, words.items[2]),
                 words.count == 4 ? path_in(tree, words.items[3]) : NULL);
    else if (job && words.count == 4 && shim_equal(words.items[0], "name"))
        add_name(tree, job, words.items[2], unescaped(arena, words.items[3]));
}

void add_recorded_openings(struct workload *workload, const struct input *input, size_t first_job)
{
    struct tree tree = {workload, input->root, first_job};
    struct shim_texts lines = {0};
    if (input->root)
        read_lines(workload->arena, shim_path(workload->arena, input->root, OPENED_RECORD_NAME), &lines);
    workload->recorded.count = 0;
    FOR_EACH (const char, line, lines)
        apply_line(&tree, line);
}

// The place of one of NVIDIA's libraries is for the bundle to decide.
static const char *opener_word(const struct tree *tree, const struct seen_opening *opening)
{
    struct shim_arena *arena = tree->workload->arena;
    const char *opener = opener_of(opening);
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
    struct walk walk = {&view, {.name = file}, .only_looks = true};
    walk_load(&walk);
    // What is not found from here may be found from its host.
    return walk.has_cuda || first_unresolved(&walk);
}

static bool asks_for_cuda(struct shim_arena *arena, const struct seen_process *process, const char *file)
{
    struct seen_openings needed = names_needed_by(arena, process);
    FOR_EACH (const struct seen_opening, opening, needed)
        if (is_same_file(arena, opening->caller, file))
            return true;
    return false;
}

// The first module of a package that is, or depends on, the code that opened the file; or NULL.
static const char *module_behind(struct shim_arena *arena, const struct seen_process *process,
                                 const struct job *job, const struct seen_opening *opened)
{
    struct shim_machine machine = {.arena = arena};
    struct view view = empty_view(&machine, (struct shim_process){.platform = SHIM_HOST_PLATFORM});
    for (size_t i = 0; job->python && opener_of(opened) && process->openings.items[i] != opened; i++) {
        const char *file = process->openings.items[i]->file;
        const struct launch *launch = *file ? launch_with(arena, job, file) : NULL;
        if (!launch || !launch->package)
            continue;
        struct walk walk = {&view, .load.name = file};
        walk_load(&walk);
        FOR_EACH (const struct shim_module, module, walk.modules)
            if (is_same_file(arena, module->path, opened->caller))
                return file;
    }
    return NULL;
}

static void record_file(const struct tree *tree, const struct seen_process *process, const struct job *job,
                        const struct seen_opening *opening)
{
    struct shim_arena *arena = tree->workload->arena;
    const char *module = module_behind(arena, process, job, opening);
    apply_line(tree, shim_format(arena, "file %s %s%s%s", word_for(tree, job->launches.items[0]->program),
                                 word_for(tree, opening->file), module ? " " : "",
                                 module ? word_for(tree, module) : ""));
}

static void record_process(const struct tree *tree, const struct seen_process *process, const struct job *job)
{
    struct shim_arena *arena = tree->workload->arena;
    const char *program = word_for(tree, job->launches.items[0]->program);
    FOR_EACH (const struct seen_opening, opening, process->openings)
        if (*opening->file && !shim_is_nvidias(arena, shim_base_name(opening->file)) &&
            !(job->python && launch_with(arena, job, opening->file)) &&
            (leads_to_cuda(arena, opening->file) || asks_for_cuda(arena, process, opening->file)))
            record_file(tree, process, job, opening);
    struct seen_openings needed = names_needed_by(arena, process);
    FOR_EACH (const struct seen_opening, opening, needed)
        apply_line(tree, shim_format(arena, "name %s %s %s", program, opener_word(tree, opening),
                                     escaped(arena, opening->name)));
}

struct seen_processes record_openings(struct workload *workload, const struct input *input,
                                      const struct observation *observation)
{
    struct tree tree = {workload, .root = input->root};
    struct seen_processes others = {0};
    FOR_EACH (struct seen_process, process, observation->processes) {
        // Every venv has the same interpreter behind its link.
        const struct job *job = is_inside(tidy_path(workload->arena, process->program), tree.root)
                                    ? job_for(&tree, process->program)
                                    : NULL;
        if (job)
            record_process(&tree, process, job);
        else
            shim_push(workload->arena, &others, process);
    }
    return others;
}

const char *opened_record_text(const struct workload *workload)
{
    struct shim_texts lines = {0};
    if (workload->is_gpu_optional)
        shim_push(workload->arena, &lines, GPU_OPTIONAL);
    shim_push_all(workload->arena, &lines, &workload->recorded);
    return lines.count
               ? shim_format(workload->arena, HEADING "%s\n", shim_join(workload->arena, &lines, "\n"))
               : NULL;
}

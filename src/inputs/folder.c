#include "inputs/folder.h"

#include "finder/discovery.h"
#include "finder/packages.h"
#include "inputs/conda.h"
#include "inputs/launcher.h"
#include "inputs/manifest.h"
#include "inputs/opened_names.h"
#include "inputs/python.h"
#include "inputs/script.h"
#include "os/files.h"
#include "os/paths.h"
#include "resolve/bundled.h"

enum {
    MOST_COMPARED = 64
};

struct contents {
    struct workload *workload;
    const char *root;
    struct shim_modules programs, libraries;
    struct map *companions;   // the path of each library, by its file name
    struct map needed;        // the names that some file depends on
    struct map may_be_opened; // of those, the names that several libraries have, or that are in a cycle
    struct map seen;          // real paths
    const char *frozen;       // the directory of libraries of a PyInstaller application; may be NULL
    size_t unexamined;        // programs that are static or of another platform
};

static bool any_name(const char *name)
{
    (void)name;
    return true;
}

static bool may_hold_code(const char *name)
{
    return !shim_match(".git|.hg|.svn|__pycache__|CMakeFiles|stubs|" BUNDLED_DIRECTORY, name);
}

static bool is_named_as_library(const char *path)
{
    return shim_match("*.so|*.so.[0-9]*|*.dll|*.pyd", shim_base_name(path));
}

// Most links lead to a name in the same directory, and resolving a whole path takes a call for each step.
static const char *file_behind(struct shim_arena *arena, const char *path)
{
    const char *target = link_target(arena, path);
    if (!target)
        return path;
    target += shim_starts_with(target, "./") ? 2 : 0;
    const char *beside =
        strchr(target, '/') ? NULL : shim_path(arena, shim_directory_of(arena, path), target);
    return beside && !link_target(arena, beside) ? beside : shim_os_real_path(arena, path);
}

// Packages bring the builds of several platforms, under one name.
static void add_companion(struct contents *contents, const char *path)
{
    struct shim_arena *arena = contents->workload->arena;
    const char *key = name_key(arena, shim_base_name(path));
    const char *earlier = map_get(contents->companions, key);
    struct shim_object object;
    if (!earlier ||
        (!shim_object_read(arena, earlier, NULL, &object) && object.platform != SHIM_HOST_PLATFORM))
        map_set(arena, contents->companions, key, path);
}

// A link to a file elsewhere is not the folder's; a link to one inside it is another name.
static void read_file(struct contents *contents, const char *path)
{
    struct shim_arena *arena = contents->workload->arena;
    struct shim_module module = {.path = file_behind(arena, path)};
    // Its programs put that directory on the library path.
    if (shim_equal(shim_base_name(path), "base_library.zip") && !contents->frozen)
        contents->frozen = shim_directory_of(arena, path);
    if (is_named_as_library(path))
        add_companion(contents, path);
    if (!is_inside(module.path, contents->root) || !map_add(arena, &contents->seen, module.path, path))
        return;
    enum shim_defect defect = shim_object_read(arena, path, NULL, &module.object);
    if (defect == SHIM_PAST_LIMIT || defect == SHIM_UNREADABLE ||
        (defect == SHIM_TRUNCATED && !is_named_as_library(path)))
        add_unknown(contents->workload,
                    shim_format(arena, "%s was not examined: it is %s", path, shim_defect_text(defect)));
    if (defect && !(is_broken_library(defect) && is_named_as_library(path)))
        return;
    bool is_library = defect || !is_program(&module.object);
    if (!defect && (module.object.platform == SHIM_FOREIGN || (!is_library && !module.object.needed.count)))
        contents->unexamined++;
    else
        shim_push(arena, is_library ? &contents->libraries : &contents->programs,
                  KEEP(arena, struct shim_module, &module));
}

// What a bundle added is examined where something loads it, and is no plug-in.
static void read_files(struct contents *contents, const struct shim_strings *files)
{
    struct shim_arena *arena = contents->workload->arena;
    struct manifest manifest;
    struct map bundled = {0};
    if (!read_manifest(arena, contents->root, &manifest))
        FOR_EACH (const struct record, record, manifest.records)
            map_add(arena, &bundled, shim_path(arena, contents->root, record->path), record);
    FOR_EACH (const char, path, *files) {
        const struct launcher *launcher = map_get(&bundled, path) ? read_launcher(arena, path) : NULL;
        if (!map_get(&bundled, path))
            read_file(contents, path);
        else if (launcher && !shim_exists(arena, launcher->program))
            start_by_launcher(
                contents->workload,
                describe_process(contents->workload, add_process_group(contents->workload, path, path), NULL),
                launcher);
    }
}

static bool has_platform(const struct shim_modules *modules, enum shim_platform platform)
{
    FOR_EACH (const struct shim_module, module, *modules)
        if (module->object.platform == platform)
            return true;
    return false;
}

// An installer for another system may lie beside the application.
static void keep_one_platform(struct contents *contents)
{
    struct shim_modules *lists[] = {&contents->programs, &contents->libraries};
    const struct shim_modules *deciding = lists[!contents->programs.count];
    enum shim_platform platform = SHIM_HOST_PLATFORM;
    if (deciding->count && deciding->items[0]->object.platform != SHIM_FOREIGN &&
        !has_platform(deciding, platform))
        platform = deciding->items[0]->object.platform;
    for (size_t i = 0; i < COUNT(lists); i++) {
        struct shim_modules kept = {0};
        FOR_EACH (const struct shim_module, module, *lists[i]) {
            if (module->object.platform != platform && module->object.platform != SHIM_FOREIGN) {
                contents->unexamined++;
                continue;
            }
            shim_push(contents->workload->arena, &kept, module);
            FOR_EACH (const char, name, module->object.needed)
                map_add(contents->workload->arena, &contents->needed,
                        name_key(contents->workload->arena, name), module);
        }
        *lists[i] = kept;
    }
    if (contents->unexamined)
        shim_push(contents->workload->arena, &contents->workload->notes,
                  shim_format(contents->workload->arena,
                              "%zu file(s) in %s are linked statically or built for "
                              "another platform, and were not examined",
                              contents->unexamined, contents->root));
}

static const char *name_of(struct shim_arena *arena, const struct shim_module *library)
{
    return name_key(arena, library_name(library));
}

static void find_namesakes(struct contents *contents)
{
    struct shim_arena *arena = contents->workload->arena;
    struct map names = {0};
    FOR_EACH (const struct shim_module, library, contents->libraries)
        if (!map_add(arena, &names, name_of(arena, library), library))
            map_add(arena, &contents->may_be_opened, name_of(arena, library), library);
}

static void reach_from(struct contents *contents, const struct map *by_name, struct map *reached,
                       const struct shim_module *first)
{
    struct shim_arena *arena = contents->workload->arena;
    struct shim_modules queue = {0};
    shim_push(arena, &queue, first);
    FOR_EACH (const struct shim_module, module, queue) {
        FOR_EACH (const char, name, module->object.needed) {
            const struct shim_module *library = map_get(by_name, name_key(arena, name));
            if (library && map_add(arena, reached, name_key(arena, name), library))
                shim_push(arena, &queue, library);
        }
    }
}

// Libraries that only need each other are there to be opened too.
static void find_cycles(struct contents *contents)
{
    struct shim_arena *arena = contents->workload->arena;
    struct map by_name = {0};
    struct map reached = {0};
    FOR_EACH (const struct shim_module, library, contents->libraries)
        map_add(arena, &by_name, name_of(arena, library), library);
    FOR_EACH (const struct shim_module, program, contents->programs)
        reach_from(contents, &by_name, &reached, program);
    FOR_EACH (const struct shim_module, library, contents->libraries)
        if (!map_get(&contents->needed, name_of(arena, library)) ||
            map_get(&contents->may_be_opened, name_of(arena, library)))
            reach_from(contents, &by_name, &reached, library);
    FOR_EACH (const struct shim_module, library, contents->libraries) {
        const char *name = name_of(arena, library);
        if (map_get(&contents->needed, name) && !map_get(&reached, name)) {
            map_add(arena, &contents->may_be_opened, name, library);
            reach_from(contents, &by_name, &reached, library);
        }
    }
}

static struct contents read_contents(struct workload *workload, const char *root,
                                     const struct shim_strings *files)
{
    struct contents contents = {workload, root, .companions = NEW(workload->arena, struct map)};
    read_files(&contents, files);
    keep_one_platform(&contents);
    find_namesakes(&contents);
    find_cycles(&contents);
    return contents;
}

// A library that nothing depends on is there to be opened, and so may be any of several with one name.
// NVIDIA's are examined where they are needed.
static bool is_plug_in(const struct contents *contents, const struct shim_module *library)
{
    struct shim_arena *arena = contents->workload->arena;
    const char *name = name_of(arena, library);
    bool may_be_opened = !map_get(&contents->needed, name) || map_get(&contents->may_be_opened, name);
    return may_be_opened && !shim_is_nvidias(arena, library_name(library));
}

// As bits, for the first programs.
static uint64_t find_openers(const struct contents *contents)
{
    uint64_t openers = 0;
    for (size_t i = 0; contents->programs.count > 1 && i < contents->programs.count && i < MOST_COMPARED; i++)
        openers |= (uint64_t)calls_dlopen(contents->workload->arena, contents->programs.items[i]->path) << i;
    return openers;
}

// No file says who opens a plug-in. It is taken to be a program that calls dlopen, and of those the one that
// has the most dependencies in common.
static size_t likeliest_host(const struct contents *contents, const struct shim_module *plug_in,
                             uint64_t openers)
{
    size_t best = 0;
    size_t best_score = 0;
    for (size_t i = 0; i < contents->programs.count && i < MOST_COMPARED; i++) {
        const struct shim_object *program = &contents->programs.items[i]->object;
        size_t score =
            (program->rpath != NULL) + (openers >> i & 1 ? 2 * plug_in->object.needed.count + 2 : 0);
        FOR_EACH (const char, name, plug_in->object.needed)
            score += shim_listed(&program->needed, name) ? 2 : 0;
        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

static struct process_group *add_folders_program(struct workload *workload, const char *program)
{
    const struct launcher *launcher = read_launcher(workload->arena, launcher_path(workload->arena, program));
    const char *start = launcher ? launcher->path : program;
    struct process_group *group = add_process_group(workload, start, start);
    start_by_launcher(workload, describe_process(workload, group, program), launcher);
    return group;
}

bool is_main_program(struct shim_arena *arena, const char *program, const char *root)
{
    const char *directory = shim_directory_of(arena, program);
    return shim_equal(directory, root) || shim_equal(directory, shim_path(arena, root, "bin"));
}

static struct shim_modules main_ones_first(const struct contents *contents)
{
    struct shim_arena *arena = contents->workload->arena;
    struct shim_modules sorted = {0};
    struct shim_modules others = {0};
    FOR_EACH (const struct shim_module, program, contents->programs)
        shim_push(arena, is_main_program(arena, program->path, contents->root) ? &sorted : &others, program);
    shim_push_all(arena, &sorted, &others);
    return sorted;
}

// A library that conda never installed, and that the plug-in's package does not require, is one that is left
// to the user, as UCC's does with NCCL.
static bool is_optional_extra(const struct contents *contents, const struct shim_module *plug_in)
{
    struct shim_arena *arena = contents->workload->arena;
    struct shim_name name;
    FOR_EACH (const char, needed, plug_in->object.needed) {
        if (!shim_name_parse(arena, needed, &name) || name.library->traits & SHIM_WITH_DRIVER ||
            map_get(contents->companions, name_key(arena, needed)) ||
            conda_owners(arena, contents->root, needed).count)
            continue;
        struct shim_strings owners = conda_owners(arena, contents->root, shim_base_name(plug_in->path));
        const char *package = shim_package_for(arena, &name, SHIM_CONDA_PACKAGE, 0);
        if (owners.count && !(package && conda_depends_on(arena, contents->root, owners.items[0], package)))
            return true;
    }
    return false;
}

static struct process *add_plug_in(const struct contents *contents, struct process_group *group,
                                   const char *host, const struct shim_module *plug_in)
{
    struct process *process = describe_process(contents->workload, group, host);
    process->companions = contents->companions;
    process->own_library_path = contents->frozen;
    // What was frozen may have taken its builder's driver along. One process is enough to tell.
    process->may_open_driver = contents->frozen && group->processes.count == 2;
    add_opened_file(contents->workload->arena, process,
                    (struct opened_file){plug_in->path, .may_fail = true,
                                         .necessity = is_optional_extra(contents, plug_in)
                                                          ? NECESSITY_OPTIONAL
                                                          : NECESSITY_REQUIRED});
    return process;
}

// The guess may be wrong, and the host may be a program from elsewhere.
static void add_other_hosts(const struct contents *contents, const struct shim_module *plug_in,
                            size_t likeliest)
{
    enum {
        MOST_HOSTS = 8
    };
    struct process_group *other_processes = &contents->workload->other_processes;
    add_plug_in(contents, other_processes, NULL, plug_in)->is_other_process = true;
    for (size_t i = 0; i < contents->programs.count && i < MOST_HOSTS; i++)
        if (i != likeliest)
            add_plug_in(contents, other_processes, contents->programs.items[i]->path, plug_in)
                ->is_other_process = true;
}

// Returns the venvs and the embedded Pythons below the root, and leaves the files that are in none.
static struct shim_strings take_out_environments(struct shim_arena *arena, const char *root,
                                                 struct shim_strings *files)
{
    struct shim_strings environments = {0};
    FOR_EACH (const char, file, *files)
        if ((shim_equal(shim_base_name(file), VENV_SETTINGS) || marks_embedded_python(arena, file)) &&
            !shim_equal(shim_directory_of(arena, file), root))
            shim_push_new(arena, &environments, shim_directory_of(arena, file));
    FOR_EACH (const char, environment, environments) {
        struct shim_strings others = {0};
        FOR_EACH (const char, file, *files)
            if (!is_inside(file, environment))
                shim_push(arena, &others, file);
        *files = others;
    }
    return environments;
}

const char *add_folder(struct workload *workload, const char *directory)
{
    struct shim_arena *arena = workload->arena;
    const char *root = shim_os_real_path(arena, directory);
    struct tree_walk walk = {workload, may_hold_code, .may_be_compiled = any_name, .root = root};
    walk_tree(&walk, root);
    struct shim_strings environments = take_out_environments(arena, root, &walk.files);
    struct contents contents = read_contents(workload, root, &walk.files);
    contents.programs = main_ones_first(&contents);
    uint64_t openers = find_openers(&contents);
    struct process_groups hosts = {0};
    FOR_EACH (const struct shim_module, program, contents.programs)
        shim_push(arena, &hosts, add_folders_program(workload, program->path));
    FOR_EACH (const struct shim_module, library, contents.libraries) {
        if (!is_plug_in(&contents, library))
            continue;
        if (!hosts.count) {
            add_library(workload, library->path)->companions = contents.companions;
            continue;
        }
        size_t likeliest = likeliest_host(&contents, library, openers);
        const struct process *host = hosts.items[likeliest]->processes.items[0];
        start_by_launcher(workload, add_plug_in(&contents, hosts.items[likeliest], host->program, library),
                          host->launcher);
        add_other_hosts(&contents, library, likeliest);
    }
    bool is_environment = is_directory(arena, shim_path(arena, root, "conda-meta"));
    FOR_EACH (const struct process_group, host, hosts)
        FOR_EACH (struct process, process, host->processes)
            process->is_one_of_many = is_environment;
    FOR_EACH (const struct process_group, host, hosts)
        host->processes.items[0]->companions = contents.companions;
    const char *main_program = hosts.count ? contents.programs.items[0]->path : NULL;
    FOR_EACH (const char, environment, environments) {
        const struct python *python = python_in_folder(workload, environment);
        if (!main_program && python && python->embedding)
            main_program = python->interpreter;
        if (python)
            add_packages(workload, python, python->interpreter);
        add_prefix(workload, environment, !python);
    }
    return main_program;
}

// Python's own directory has been read package by package.
static bool may_hold_prefix_code(const char *name)
{
    return may_hold_code(name) &&
           !shim_match("site-packages|python[0-9]*|pypy[0-9]*|cmake|pkgconfig|terminfo|include", name);
}

static bool may_be_prefix_code(const char *name)
{
    return !strchr(name, '.') || shim_match("*.so|*.so.*|*.[0-9]*|*.bin|*.exe|*.dll|*.node", name);
}

// conda keeps PyTorch's libraries in `lib`, and links to them from the package, with which they are examined.
static bool belongs_to_package(struct shim_arena *arena, const struct processes *processes,
                               const struct shim_module *library)
{
    FOR_EACH (const struct process, process, *processes) {
        const char *path = process->package
                               ? map_get(process->companions, name_key(arena, shim_base_name(library->path)))
                               : NULL;
        struct shim_file_info file = path ? shim_os_stat(arena, path) : (struct shim_file_info){0};
        if (shim_same_file(&file, &library->object.file))
            return true;
    }
    return false;
}

void add_prefix(struct workload *workload, const char *prefix, bool everywhere)
{
    struct shim_arena *arena = workload->arena;
    struct tree_walk walk = {workload, may_hold_prefix_code, .may_be_compiled = may_be_prefix_code};
    struct shim_strings directories =
        shim_expand(arena, prefix, everywhere ? "" : "bin|bin.*|sbin|lib|libexec", "");
    shim_put_in_order(&directories);
    FOR_EACH (const char, directory, directories) {
        walk.may_be_compiled =
            shim_match("bin*|sbin|libexec", shim_base_name(directory)) ? any_name : may_be_prefix_code;
        walk_tree(&walk, directory);
    }
    struct contents contents = read_contents(workload, prefix, &walk.files);
    struct processes earlier = all_processes(workload);
    struct processes processes = {0};
    FOR_EACH (const struct shim_module, program, contents.programs)
        shim_push(arena, &processes, add_folders_program(workload, program->path)->processes.items[0]);
    FOR_EACH (const struct shim_module, library, contents.libraries)
        if (is_plug_in(&contents, library) && !belongs_to_package(arena, &earlier, library))
            shim_push(
                arena, &processes,
                add_plug_in(&contents, add_process_group(workload, NULL, library->path), NULL, library));
    FOR_EACH (struct process, process, processes) {
        process->is_one_of_many = true;
        process->may_open_driver = false;
    }
}

struct shim_strings main_files(struct shim_arena *arena, const char *directory)
{
    struct shim_strings files = shim_expand(arena, directory, "*", "");
    struct shim_strings in_bin = shim_expand(arena, directory, "bin/*", "");
    shim_push_all(arena, &files, &in_bin);
    return files;
}

struct shim_strings main_programs(struct shim_arena *arena, const char *directory)
{
    struct shim_strings programs = {0};
    struct shim_strings files = main_files(arena, directory);
    struct shim_object object;
    FOR_EACH (const char, file, files)
        if (!shim_object_read(arena, file, NULL, &object) && is_program(&object) && object.needed.count)
            shim_push(arena, &programs, file);
    return programs;
}

bool has_several_programs(struct shim_arena *arena, const char *root, const struct workload *workload)
{
    struct shim_strings programs = {0};
    struct shim_strings files = main_files(arena, root);
    struct shim_object object;
    FOR_EACH (const char, file, files)
        if (is_script(arena, file) ? !read_launcher(arena, file)
                                   : !shim_object_read(arena, file, NULL, &object) && is_program(&object))
            shim_push_new(arena, &programs, shim_os_real_path(arena, file));
    FOR_EACH (const struct process_group, group, workload->groups) {
        const char *program = group->processes.items[0]->program;
        if (programs.count < 2 && program && is_inside(program = shim_os_real_path(arena, program), root))
            shim_push_new(arena, &programs, program);
    }
    return programs.count > 1;
}

// Where an interpreter imports from, by the rules of the `site` module.
#include "inputs/python.h"

#include "finder/discovery.h"
#include "finder/dll_order.h"
#include "inputs/folder.h"
#include "inputs/script_launcher.h"
#include "inputs/text_file.h"
#include "os/paths.h"
#include "resolve/sites.h"

// The first is where packages are installed. %V is the version, or a pattern for any.
static const char *const sites_in_prefix[] = {
    "Lib/site-packages",
    "lib/python%V/site-packages",
    "lib64/python%V/site-packages",
    "lib/pypy%V/site-packages",
    "local/lib/python%V/dist-packages",
    "local/lib/python%V/site-packages",
    "local/lib64/python%V/site-packages",
    "lib/python3/dist-packages",
    "lib/python%V/dist-packages",
};

static const char *const interpreters_in_prefix[] = {"bin/python", "bin/python3", "Scripts/python.exe",
                                                     "python.exe"};

static const char *const environments_in_project[] = {".venv", "venv", ".pixi/envs/default"};

struct switches {
    bool no_environment;
    bool no_sites;
    bool no_user_site;
    bool no_script_directory;
};

static bool is_python(const char *program)
{
    const char *name = shim_base_name(program);
    return shim_match("python|python[0-9]*|pypy|pypy[0-9]*", name) ||
           shim_equal_any_case(name, "python.exe") || shim_equal_any_case(name, "pythonw.exe");
}

const char *interpreter_in(struct shim_arena *arena, const char *prefix)
{
    for (size_t i = 0; i < COUNT(interpreters_in_prefix); i++) {
        const char *path = shim_path(arena, prefix, interpreters_in_prefix[i]);
        if (shim_os_stat(arena, path).kind == SHIM_FILE_REGULAR)
            return path;
    }
    return NULL;
}

static void add_source_path(struct shim_arena *arena, struct python *python, const char *directory)
{
    directory = shim_os_real_path(arena, *directory ? directory : ".");
    if (!is_directory(arena, directory) || shim_listed(&python->sites, directory))
        return;
    shim_push_new(arena, holds_wheels(arena, directory) ? &python->sites : &python->source_paths, directory);
}

// setuptools writes a module with a table of where each package is.
static void follow_editable_finder(struct shim_arena *arena, struct python *python, const char *site,
                                   const char *line)
{
    const char *module = line + strlen("import ");
    struct shim_strings lines;
    read_lines(arena, shim_format(arena, "%s/%.*s.py", site, (int)strcspn(module, "; "), module), &lines);
    FOR_EACH (const char, assignment, lines) {
        struct shim_strings packages =
            directories_quoted_in(arena, shim_starts_with(assignment, "MAPPING") ? assignment : NULL);
        FOR_EACH (const char, package, packages)
            shim_push_new(arena, &python->mapped_packages, package);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): each site is added once
static void add_site(struct shim_arena *arena, struct python *python, const char *site, int depth)
{
    site = shim_os_real_path(arena, site);
    if (!is_directory(arena, site) || (!shim_push_new(arena, &python->sites, site) && depth))
        return;
    struct shim_strings files = shim_os_list(arena, site, "*.pth");
    struct shim_strings lines;
    shim_put_in_order(&files);
    FOR_EACH (const char, file, files) {
        read_lines(arena, shim_path(arena, site, file), &lines);
        FOR_EACH (const char, line, lines) {
            struct added_paths added = paths_added_by(arena, site, line);
            for (size_t i = 0; depth < DEEPEST_OVERLAY && i < added.sites.count; i++)
                add_site(arena, python, added.sites.items[i], depth + 1);
            if (shim_starts_with(line, "import __editable__"))
                follow_editable_finder(arena, python, site, line);
            else if (shim_match("import *editable*", line))
                shim_push(arena, &python->import_hooks, shim_path(arena, site, file));
            else if (added.directory)
                add_source_path(arena, python, added.directory);
        }
    }
}

// Debian's Python leaves site-packages to those that are built from source.
static bool is_debians(struct shim_arena *arena, const char *prefix, const char *version)
{
    return shim_exists(arena, shim_path(arena, prefix, "share/python3/debian_defaults")) &&
           shim_file_mentions(arena, shim_format(arena, "%s/lib/python%s/site.py", prefix, version),
                              "dist-packages", LARGEST_TEXT_FILE);
}

static void add_sites(struct shim_arena *arena, struct python *python, const char *prefix,
                      const char *version)
{
    bool has_only_dist_packages = is_debians(arena, prefix, version);
    for (size_t i = 0; i < COUNT(sites_in_prefix); i++) {
        if (has_only_dist_packages && !shim_ends_with(sites_in_prefix[i], "dist-packages"))
            continue;
        struct shim_strings sites =
            shim_expand(arena, prefix, shim_replace(arena, sites_in_prefix[i], "%V", version), "");
        FOR_EACH (const char, site, sites)
            add_site(arena, python, site, 0);
    }
}

// A free-threaded build has directories of its own. It has a name of its own too, except in conda.
static bool is_free_threaded(struct shim_arena *arena, const char *name, const char *root,
                             const char *version)
{
    const char *plain = shim_format(arena, "%s/lib/python%s", root, version);
    const char *threaded = shim_format(arena, "%st", plain);
    return shim_match("*[0-9]t", name) ||
           (is_directory(arena, threaded) &&
            (!is_directory(arena, plain) || (shim_exists(arena, shim_path(arena, threaded, "os.py")) &&
                                             !shim_exists(arena, shim_path(arena, plain, "os.py")))));
}

// "3.12" or "3.13t", or a pattern for any.
static const char *version_pattern(struct shim_arena *arena, const struct python *python,
                                   const struct shim_strings *config)
{
    const char *name = shim_base_name(shim_os_real_path(arena, python->interpreter));
    const char *text = shim_last_version(arena, name);
    if (!*text && !(text = value_in(arena, config, "version")))
        text = value_in(arena, config, "version_info");
    const char *dot = text ? strchr(text, '.') : NULL;
    if (!dot)
        return "3*";
    const char *version =
        shim_format(arena, "%u.%u", shim_leading_number(text), shim_leading_number(dot + 1));
    return is_free_threaded(arena, name, python->root, version) ? shim_format(arena, "%st", version)
                                                                : version;
}

static const char *prefix_of(struct shim_arena *arena, const char *interpreter)
{
    const char *directory = shim_os_real_path(arena, shim_directory_of(arena, interpreter));
    return shim_match("bin|Scripts", shim_base_name(directory)) ? shim_directory_of(arena, directory)
                                                                : directory;
}

static void add_words(struct shim_arena *arena, struct shim_strings *list, const struct shim_strings *words,
                      size_t first)
{
    for (size_t i = first; i < words->count; i++)
        shim_push(arena, list, words->items[i]);
}

// `key` is the letter that takes the value, or 0. Returns whether the words after these are the task's.
static bool keep_option(struct shim_arena *arena, struct python *python, const char *flags, char key,
                        const char *value)
{
    bool starts_task = key == 'c' || key == 'm';
    struct shim_strings *list = starts_task ? &python->task : &python->options;
    if (key == 'c')
        python->code = value;
    if (!shim_equal(flags, "-"))
        shim_push(arena, &python->options, flags);
    if (value) {
        shim_push(arena, list, shim_format(arena, "-%c", key));
        shim_push(arena, list, value);
    }
    return starts_task;
}

// Returns the directory that goes first on the import path, or NULL.
static const char *read_arguments(struct shim_arena *arena, struct python *python,
                                  const struct shim_strings *words, struct switches *switches)
{
    for (size_t i = 0; i < words->count && !shim_equal(words->items[i], "-"); i++) {
        const char *word = words->items[i];
        if (*word != '-') {
            add_words(arena, &python->task, words, i);
            python->code = shim_read_whole(arena, word, LARGEST_TEXT_FILE, NULL);
            return shim_directory_of(arena, shim_os_real_path(arena, word));
        }
        // The rest of the word, or the next word, is the value of these.
        const char *letters = shim_copy_part(arena, word, word[1] == '-' ? 0 : strcspn(word, "cmWX"));
        const char *rest = *letters ? word + strlen(letters) : "";
        switches->no_environment |= strpbrk(letters, "EI") != NULL;
        switches->no_sites |= strchr(letters, 'S') != NULL;
        switches->no_user_site |= strpbrk(letters, "sI") != NULL;
        switches->no_script_directory |= strpbrk(letters, "PI") != NULL;
        const char *value = !*rest ? NULL : rest[1] ? rest + 1 : ++i < words->count ? words->items[i] : NULL;
        if (keep_option(arena, python, *rest ? letters : word, *rest, value)) {
            add_words(arena, &python->task, words, i + 1);
            break;
        }
    }
    return ".";
}

// The version is in the name of the interpreter's DLL.
static void add_windows_user_site(struct shim_arena *arena, struct python *python, const char *base,
                                  const char *prefix)
{
    const char *data = shim_os_variable(arena, "APPDATA");
    struct shim_strings dlls = shim_os_list(arena, prefix, "python3[0-9]*.dll");
    if (!dlls.count || (!base && !data))
        return;
    unsigned version = shim_leading_number((const char *)dlls.items[0] + strlen("python"));
    add_site(arena, python,
             shim_format(arena, "%s/Python%u/site-packages", base ? base : shim_path(arena, data, "Python"),
                         version),
             0);
}

static void add_user_site(struct shim_arena *arena, struct python *python, const char *prefix,
                          const char *version, const struct switches *switches)
{
    if (switches->no_user_site || (!switches->no_environment && shim_os_variable(arena, "PYTHONNOUSERSITE")))
        return;
    const char *base = shim_os_variable(arena, "PYTHONUSERBASE");
    const char *home = shim_os_variable(arena, "HOME");
    if (HOST_SYSTEM == system_of(SHIM_WINDOWS_X86_64))
        add_windows_user_site(arena, python, base, prefix);
    else if (base || home)
        add_sites(arena, python, base ? base : shim_path(arena, home, ".local"), version);
}

static enum installer installer_of(struct shim_arena *arena, const char *root,
                                   const struct shim_strings *config)
{
    return value_in(arena, config, "uv")                               ? INSTALLER_UV
           : is_directory(arena, shim_path(arena, root, "conda-meta")) ? INSTALLER_CONDA
                                                                       : INSTALLER_PIP;
}

static void add_embedded_paths(struct shim_arena *arena, struct python *python,
                               const struct switches *switches)
{
    python->is_managed = false;
    FOR_EACH (const char, listed, python->embedding->directories) {
        const char *directory = shim_os_real_path(arena, listed);
        if (shim_equal_any_case(shim_base_name(directory), "site-packages") && is_directory(arena, directory))
            shim_push_new(arena, &python->sites, directory);
        else if (!shim_equal(directory, shim_path(arena, python->root, "DLLs")))
            add_source_path(arena, python, directory);
    }
    if (!python->embedding->imports_site)
        return;
    if (!switches->no_user_site)
        add_windows_user_site(arena, python, shim_os_variable(arena, "PYTHONUSERBASE"), python->root);
    if (python->own_site)
        add_site(arena, python, python->own_site, 0);
}

static const struct python *describe_python(struct workload *workload, const char *interpreter,
                                            const struct shim_strings *words)
{
    struct shim_arena *arena = workload->arena;
    struct python *python = NEW(arena, struct python);
    struct switches switches = {0};
    const char *script_directory = words ? read_arguments(arena, python, words, &switches) : NULL;
    const char *base = prefix_of(arena, shim_os_real_path(arena, interpreter));
    const char *config_path = shim_entry_any_case(arena, prefix_of(arena, interpreter), VENV_SETTINGS);
    struct shim_strings config;
    if (!read_lines(arena, config_path, &config) && config_path)
        refuse(workload, config_path, "it is unreadable, not UTF-8 text, or too large",
               "check its permissions, or make the environment again");
    const char *home = value_in(arena, &config, "home");
    if (home && shim_equal(base, prefix_of(arena, interpreter)))
        base = prefix_of(arena, shim_path(arena, home, "python"));

    python->interpreter = interpreter;
    python->root = config_path ? prefix_of(arena, interpreter) : base;
    python->installer = installer_of(arena, python->root, &config);
    python->is_managed = config_path || python->installer == INSTALLER_CONDA;
    const char *version = python->version = version_pattern(arena, python, &config);
    struct python alone = {0};
    add_sites(arena, &alone, python->root, version);
    python->own_site = alone.sites.count ? alone.sites.items[0] : NULL;
    if ((python->embedding = embedding_of(workload, interpreter)) != NULL) {
        add_embedded_paths(arena, python, &switches);
        return python;
    }

    struct shim_strings from_variable =
        shim_split(arena, switches.no_environment ? NULL : shim_os_variable(arena, "PYTHONPATH"),
                   shim_os_path_separator);
    FOR_EACH (const char, directory, from_variable)
        add_source_path(arena, python, directory);
    const char *shares = value_in(arena, &config, "include-system-site-packages");
    if (config_path && !switches.no_sites)
        add_sites(arena, python, python->root, version);
    if ((!shares || shim_equal_any_case(shares, "true")) && !switches.no_sites) {
        add_user_site(arena, python, base, version, &switches);
        struct shim_strings prefixes =
            shim_split(arena, switches.no_environment ? NULL : shim_os_variable(arena, "PYTHONHOME"),
                       shim_os_path_separator);
        if (!prefixes.count)
            shim_push(arena, &prefixes, base);
        FOR_EACH (const char, prefix, prefixes)
            add_sites(arena, python, prefix, version);
    }
    if (script_directory && !switches.no_script_directory)
        python->script_directory = shim_os_real_path(arena, script_directory);
    return python;
}

static const struct python *describe_site(struct shim_arena *arena, const char *directory)
{
    struct python *python = NEW(arena, struct python);
    python->root = python->own_site = shim_os_real_path(arena, directory);
    shim_push(arena, &python->sites, python->root);
    return python;
}

// The Python for Windows in whose Scripts folder the program lies, or NULL.
static const char *owner_of_script(struct shim_arena *arena, const char *program)
{
    const char *path =
        shim_ends_with(shim_lower_case(arena, program), ".exe") ? tidy_path(arena, program) : "";
    const char *folder = shim_directory_of(arena, path);
    const char *interpreter =
        shim_ends_with(folder, "/Scripts") ? interpreter_in(arena, shim_directory_of(arena, folder)) : NULL;
    return interpreter && shim_ends_with(interpreter, ".exe") ? interpreter : NULL;
}

const struct python *python_run_by(struct workload *workload, const char *program,
                                   const struct shim_strings *words)
{
    struct shim_arena *arena = workload->arena;
    if (is_python(program) || is_python(shim_os_real_path(arena, program)))
        return describe_python(workload, program, words);
    const char *named = read_script_launcher(arena, program).interpreter;
    if (named && shim_exists(arena, named))
        return describe_python(workload, tidy_path(arena, named), NULL);
    const char *interpreter = owner_of_script(arena, program);
    if (named && interpreter && HOST_SYSTEM == system_of(SHIM_WINDOWS_X86_64))
        add_unknown(workload,
                    shim_format(arena,
                                "%s starts %s, which is not there, so %s was examined instead; install "
                                "the script's package again, or start it with `python -m`",
                                program, named, interpreter));
    return interpreter ? describe_python(workload, interpreter, NULL) : NULL;
}

const struct python *add_python_run_by(struct workload *workload, const char *program,
                                       const struct shim_strings *words)
{
    const struct python *python = python_run_by(workload, program, words);
    if (python && python->interpreter != program && !read_script_launcher(workload->arena, program).is_one)
        add_program(workload, program);
    return python;
}

static const struct python *python_in_prefix(struct workload *workload, const char *prefix)
{
    struct shim_arena *arena = workload->arena;
    const char *interpreter = interpreter_in(arena, prefix);
    // Its packages can be examined even if the interpreter has gone.
    if (!interpreter && shim_entry_any_case(arena, prefix, VENV_SETTINGS))
        interpreter = shim_path(arena, prefix, interpreters_in_prefix[0]);
    const struct python *python = interpreter ? describe_python(workload, interpreter, NULL) : NULL;
    // A mere link to another Python makes no environment.
    return python && shim_equal(python->root, shim_os_real_path(arena, prefix)) ? python : NULL;
}

const struct python *python_in_folder(struct workload *workload, const char *directory)
{
    struct shim_arena *arena = workload->arena;
    const struct python *python = python_in_prefix(workload, directory);
    // With programs of its own it is an application, whose environments are read with all the rest.
    if (python || main_programs(arena, directory).count)
        return python;
    for (size_t i = 0; i < COUNT(environments_in_project); i++) {
        const char *prefix = shim_path(arena, directory, environments_in_project[i]);
        if ((python = python_in_prefix(workload, prefix)) == NULL)
            continue;
        struct python *in_project = KEEP(arena, struct python, python);
        in_project->script_directory = shim_os_real_path(arena, directory);
        add_unknown(workload,
                    shim_format(arena,
                                "of %s, only its environment, %s, and the packages at its top were examined",
                                directory, prefix));
        return in_project;
    }
    bool is_site = shim_ends_with(shim_os_real_path(arena, directory), "-packages") ||
                   shim_os_list(arena, directory, "*.dist-info").count;
    return is_site ? describe_site(arena, directory) : NULL;
}

const char *python_on_path(struct shim_arena *arena)
{
    const char *python = find_program(arena, "python");
    return python ? python : find_program(arena, "python3");
}

bool is_python_source(const char *path)
{
    return shim_ends_with(path, ".py");
}

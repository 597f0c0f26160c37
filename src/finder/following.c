#include "finder/following.h"

#include "base/text.h"
#include "finder/closure.h"
#include "finder/layouts.h"

// The kernel's own limits.
enum {
    LONGEST_FIRST_LINE = 256,
    DEEPEST_SCRIPT = 5
};

#define REMOTE_LAUNCHERS                                                                                     \
    "srun|sbatch|salloc|qsub|bsub|jsrun|lrun|aprun|ibrun|flux|mpirun|mpirun.*|mpiexec|mpiexec.*|orterun|"    \
    "prterun"

static const char *const system_loaders[] = {
    [SHIM_LINUX_X86_64] = "/lib64/ld-linux-x86-64.so.2",
    [SHIM_LINUX_AARCH64] = "/lib/ld-linux-aarch64.so.1",
    [SHIM_WINDOWS_X86_64] = "",
};

// The loader heeds the last.
static size_t place_among(const struct shim_texts *variables, const char *name, size_t length)
{
    for (size_t i = variables->count; i > 0; i--)
        if (strncmp(variables->items[i - 1], name, length) == 0 && variables->items[i - 1][length] == '=')
            return i - 1;
    return variables->count;
}

const char *shim_value_among(const struct shim_texts *variables, const char *name)
{
    size_t place = place_among(variables, name, strlen(name));
    return place < variables->count ? variables->items[place] + strlen(name) + 1 : NULL;
}

bool shim_guides_search(const char *variable)
{
    size_t length = strcspn(variable, "=");
    for (size_t i = 0; i < shim_linux_layouts.layout_count; i++) {
        const char *pattern = shim_linux_layouts.layouts[i].pattern;
        if ((*pattern == '$' || *pattern == '@') && strcspn(pattern + 1, "/") == length &&
            strncmp(pattern + 1, variable, length) == 0)
            return true;
    }
    return shim_match("LD_LIBRARY_PATH=*|LD_PRELOAD=*|GLIBC_TUNABLES=*|CUDASHIM_PATH=*|HOME=*|MODULEPATH=*|"
                      "PYTHONHOME=*|PYTHONUSERBASE=*|PYTHONNOUSERSITE=*|CUDA_VISIBLE_DEVICES=*",
                      variable);
}

void shim_assign(struct shim_arena *arena, struct shim_texts *variables, const char *assignment)
{
    size_t place = place_among(variables, assignment, strcspn(assignment, "="));
    if (place < variables->count)
        variables->items[place] = assignment;
    else
        shim_push(arena, variables, assignment);
}

const char *shim_noting_preloads(struct shim_arena *arena, const char *options, const struct shim_look *look,
                                 const char *before, const char *after)
{
    size_t count = look->hides_children ? 0 : shim_split(arena, after, ":").count;
    for (size_t i = shim_split(arena, before, ":").count; i < count; i++)
        options = shim_format(arena, SHIM_HAS_ADDED_PRELOAD "%s", options);
    return options;
}

// The separator tells an empty variable from one that was not set.
static const char *appending(struct shim_arena *arena, const char *name, const char *old, const char *more)
{
    const char *parts[] = {name, "=", old ? old : "", old ? ":" : "", more};
    return shim_join(arena, &(struct shim_texts){.items = parts, .count = COUNT(parts)}, "");
}

// A nested `cudashim run` cures, even where the command around it only watches. A nested recording replaces
// ours.
static const char *with_given_options(struct shim_arena *arena, const char *options, const char *given)
{
    size_t length = strcspn(options, ":");
    const char *letters =
        shim_replace(arena, shim_copy_part(arena, options, length), SHIM_ONLY_WATCHES, SHIM_WATCHES_CURED);
    return strchr(given, ':') ? given : shim_format(arena, "%s%s%s", letters, given, options + length);
}

struct shim_texts shim_follower_settings(struct shim_arena *arena, const struct shim_texts *variables,
                                         const char *follower, const char *options, bool has_sanitizer)
{
    struct shim_texts settings = {0};
    const char *preloads = shim_value_among(variables, "LD_PRELOAD");
    const char *sanitizer = shim_value_among(variables, "ASAN_OPTIONS");
    const char *given = shim_value_among(variables, SHIM_FOLLOW_VARIABLE);
    if (!preloads || !strstr(preloads, SHIM_FOLLOWER_FILE))
        shim_push(arena, &settings, appending(arena, "LD_PRELOAD", preloads, follower));
    if (given)
        options = with_given_options(arena, options, given);
    if (has_sanitizer && !(sanitizer && strstr(sanitizer, SHIM_ASAN_OPTION))) {
        shim_push(arena, &settings, appending(arena, "ASAN_OPTIONS", sanitizer, SHIM_ASAN_OPTION));
        options = shim_format(arena, SHIM_HAS_ADDED_ASAN_OPTION "%s", options);
    }
    shim_push(arena, &settings, appending(arena, SHIM_FOLLOW_VARIABLE, NULL, options));
    return settings;
}

// NULL if the file is no script.
static const char *interpreter_of(struct shim_arena *arena, const char *path)
{
    struct shim_file file;
    char start[LONGEST_FIRST_LINE + 1] = "";
    if (shim_file_open(&file, arena, path))
        shim_file_read(&file, 0, start,
                       file.info.size < LONGEST_FIRST_LINE ? (size_t)file.info.size : LONGEST_FIRST_LINE);
    shim_file_close(&file);
    if (!shim_starts_with(start, "#!"))
        return NULL;
    const char *word = start + 2 + strspn(start + 2, " \t");
    return shim_copy_part(arena, word, strcspn(word, " \t\n"));
}

// Another loader comes with another C library, which may be musl, or too old for the follower.
bool shim_is_systems_loader(struct shim_arena *arena, const char *loader)
{
    const char *systems = system_loaders[SHIM_HOST_PLATFORM];
    if (!loader || shim_equal(loader, systems))
        return loader != NULL;
    struct shim_file_info one = shim_os_stat(arena, loader);
    struct shim_file_info other = shim_os_stat(arena, systems);
    return shim_same_file(&one, &other);
}

static bool has_sanitizer(const struct shim_closure *closure)
{
    FOR_EACH (const struct shim_module, module, closure->modules)
        FOR_EACH (const char, needed, module->object.needed)
            if (shim_match("libasan.so*|libclang_rt.asan*", needed))
                return true;
    return false;
}

struct shim_look shim_look_at_program(struct shim_machine *machine, const char *path,
                                      const struct shim_texts *variables)
{
    struct shim_arena *arena = machine->arena;
    struct shim_look look = {.hides_children = shim_match(REMOTE_LAUNCHERS, shim_base_name(path))};
    struct shim_module program = {.path = path};
    enum shim_defect defect = shim_object_read(arena, path, NULL, &program.object);
    for (int depth = 0; defect == SHIM_UNKNOWN_FORMAT && depth < DEEPEST_SCRIPT &&
                        (program.path = interpreter_of(arena, program.path)) != NULL;
         depth++)
        defect = shim_object_read(arena, program.path, NULL, &program.object);
    look.is_plain_text = defect == SHIM_UNKNOWN_FORMAT && !program.path;
    if (defect)
        return look;
    look.program = program.path;
    // With this variable, the loader only lists the libraries.
    look.can_load_follower = program.object.platform == SHIM_HOST_PLATFORM &&
                             !program.object.file.changes_identity &&
                             shim_is_systems_loader(arena, program.object.interpreter) &&
                             !shim_value_among(variables, "LD_TRACE_LOADED_OBJECTS");
    look.hides_children |= !look.can_load_follower || program.object.is_go;
    if (program.object.platform != SHIM_HOST_PLATFORM)
        return look;
    struct shim_process process = {SHIM_HOST_PLATFORM, .program = &program,
                                   shim_value_among(variables, "LD_LIBRARY_PATH")};
    const char *run_path = program.object.runpath ? program.object.runpath : program.object.rpath;
    if ((run_path && strchr(run_path, '$')) || (process.library_path && strchr(process.library_path, '$')))
        program.path = shim_os_real_path(arena, program.path);
    struct shim_closure closure = {machine, &process, .only_looks = true};
    shim_closure_add(&closure, &program);
    look.has_cuda = closure.has_cuda;
    look.has_sanitizer = has_sanitizer(&closure);
    return look;
}

#include "inputs/launcher.h"

#include "base/shells.h"
#include "inputs/script.h"
#include "object/file.h"
#include "os/files.h"
#include "os/paths.h"
#include "resolve/bundled.h"

#define SUFFIX "-cudashim"
enum {
    LARGEST_LAUNCHER = 1 << 20
};

const char *launcher_path(struct shim_arena *arena, const char *program)
{
    return shim_format(arena, "%s" SUFFIX, program);
}

static struct shim_strings arguments_of(struct shim_arena *arena, const char *text, const char *call)
{
    const char *at = strstr(text, call);
    return at ? unquoted_words(arena, at + strlen(call)) : (struct shim_strings){0};
}

const struct launcher *read_launcher(struct shim_arena *arena, const char *path)
{
    if (!is_script(arena, path))
        return NULL;
    const char *text = shim_read_whole(arena, path, LARGEST_LAUNCHER, NULL);
    if (!text || !shim_match("#!/bin/sh*\n# Written by `cudashim bundle`*", text))
        return NULL;
    // Each call names the program, and then a directory.
    struct shim_strings words = arguments_of(arena, text, "\ncudashim_run ");
    bool is_outdated = !words.count;
    words = is_outdated ? arguments_of(arena, text, "\nlaunch ") : words;
    if (words.count < 3)
        return NULL;
    path = shim_os_real_path(arena, path);
    const char *home = shim_directory_of(arena, path);
    struct launcher launcher = {path, shim_path(arena, home, words.items[0]),
                                tidy_path(arena, shim_path(arena, home, words.items[1])),
                                .is_outdated = is_outdated};
    if (!is_outdated && !may_be_started(shim_path(arena, launcher.bundle, "cudashim")))
        launcher.damage = "its copy of cudashim has gone, or is not executable";
    if (!may_be_started(path))
        launcher.damage = "it is not executable";
    if (has_windows_line_ends(arena, path))
        launcher.damage = "it has CRLF line ends";
    if (!shim_exists(arena, launcher.program))
        launcher.damage = "its program has gone";
    return KEEP(arena, struct launcher, &launcher);
}

const char *launcher_call(struct shim_arena *arena, const struct launcher *launcher)
{
    const struct shell *sh = shell_named("sh");
    return shim_format(
        arena, "cudashim_run %s %s \"$@\"\n", quoted(arena, sh, shim_base_name(launcher->program)),
        quoted(arena, sh, relative_path(arena, shim_directory_of(arena, launcher->path), launcher->bundle)));
}

void start_by_launcher(struct workload *workload, struct process *process, const struct launcher *launcher)
{
    if (!launcher)
        return;
    process->launcher = launcher;
    process->bundle = launcher->bundle;
    remember_variables(workload, remembered_in(workload->arena, launcher->bundle));
    if (launcher->is_outdated)
        shim_push_new(workload->arena, &workload->outdated, launcher->path);
}

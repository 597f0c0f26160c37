#include "engine/late.h"

#include "engine/solve.h"
#include "resolve/following.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *refusal_in_this_process(const char *follower)
{
    void *library = dlopen(follower, RTLD_NOW);
    void *entry = library ? dlsym(library, SHIM_LATE_ENTRY) : NULL;
    return entry ? ((const char *(*)(const char *, int))entry)(NULL, -1) : dlerror();
}

static const char *refusal_in_child(struct shim_arena *arena, const char *follower)
{
    char reason[512] = "";
    int ends[2];
    int status = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    pid_t child = fork();
    if (child == 0) {
        const char *refusal = refusal_in_this_process(follower);
        _exit(refusal && write(ends[1], refusal, strnlen(refusal, sizeof reason - 1)) < 0);
    }
    close(ends[1]);
    ssize_t size = TEMP_FAILURE_RETRY(read(ends[0], reason, sizeof reason - 1));
    close(ends[0]);
    if (child > 0)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    return size > 0              ? shim_copy(arena, reason)
           : WIFSIGNALED(status) ? "the system ends a process that loads it"
                                 : NULL;
}

const char *why_not_followed_late(struct engine *engine, const struct process *process, const char *directory)
{
    struct shim_arena *arena = engine->arena;
    const char *obstacle =
        process->program && shim_exists(arena, process->program) ? why_not_followed(engine, process) : NULL;
    const struct reading *follower = read_object(engine, shim_path(arena, directory, SHIM_FOLLOWER_FILE));
    struct statvfs mount;
    if (obstacle || follower->defect)
        return obstacle ? obstacle
                        : shim_format(arena, "the follower's file is %s",
                                      follower->defect == SHIM_ABSENT ? "gone"
                                                                      : shim_defect_text(follower->defect));
    if (statvfs(directory, &mount) == 0 && mount.f_flag & ST_NOEXEC)
        return "its file system is mounted noexec";
    const struct shim_strings *defined =
        shim_c_library_versions(&engine->machine, &(struct shim_process){.platform = SHIM_HOST_PLATFORM});
    FOR_EACH (const char, version, follower->versions.needed)
        if (shim_equal(follower->versions.needed_from.items[version_at], "libc.so.6") && defined->count &&
            !shim_listed_in_order(defined, version))
            return shim_format(arena, "the follower needs a newer C library, with %s", version);
    return refusal_in_child(arena, shim_path(arena, engine->stand_ins, SHIM_FOLLOWER_FILE));
}

// The C library's ways to start a program. None of them goes through another that we could replace.
#include "follower/child.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

// The oldest headers that we build with are from before this call.
#if !defined(SYS_execveat) && defined(__aarch64__)
#define SYS_execveat 281
#elif !defined(SYS_execveat)
#define SYS_execveat 322
#endif

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved

static int call_exec(const struct child *child, char *const *envp)
{
    return (child->searches ? follower()->execvpe : follower()->execve)(child->file, child->arguments, envp);
}

static int execute(const char *file, bool searches, char *const *arguments, char *const *envp)
{
    return start_child(&(struct child){file, searches, arguments, envp, .start = call_exec});
}

FOLLOWER_EXPORT int execve(const char *path, char *const arguments[], char *const envp[])
{
    return execute(path, false, arguments, envp);
}

FOLLOWER_EXPORT int execv(const char *path, char *const arguments[])
{
    return execute(path, false, arguments, environ);
}

FOLLOWER_EXPORT int execvpe(const char *file, char *const arguments[], char *const envp[])
{
    return execute(file, true, arguments, envp);
}

FOLLOWER_EXPORT int execvp(const char *file, char *const arguments[])
{
    return execute(file, true, arguments, environ);
}

static int execute_list(const char *file, bool searches, bool has_variables, const char *first, va_list rest)
{
    size_t count = 1;
    va_list counted;
    va_copy(counted, rest);
    for (const char *argument = first; argument; argument = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char *arguments[count];
    arguments[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        arguments[i] = va_arg(rest, char *);
    return execute(file, searches, arguments, has_variables ? va_arg(rest, char *const *) : environ);
}

#define LISTING_FUNCTION(name, searches, has_variables)                                                      \
    FOLLOWER_EXPORT int name(const char *file, const char *first, ...)                                       \
    {                                                                                                        \
        va_list rest;                                                                                        \
        va_start(rest, first);                                                                               \
        int result = execute_list(file, searches, has_variables, first, rest);                               \
        va_end(rest);                                                                                        \
        return result;                                                                                       \
    }
LISTING_FUNCTION(execl, false, false)
LISTING_FUNCTION(execlp, true, false)
LISTING_FUNCTION(execle, false, true)

struct descriptor_call {
    const char *path;
    int flags;
};

// Only the kernel is behind execveat, which older C libraries lack.
static int call_execveat(const struct child *child, char *const *envp)
{
    const struct descriptor_call *call = child->context;
    return (int)syscall(SYS_execveat, *child->directory, call->path, child->arguments, envp, call->flags);
}

FOLLOWER_EXPORT int execveat(int directory, const char *path, char *const arguments[], char *const envp[],
                             int flags)
{
    return start_child(&(struct child){path, false, arguments, envp, &directory, call_execveat,
                                       .context = &(struct descriptor_call){path, flags}});
}

static int call_fexecve(const struct child *child, char *const *envp)
{
    return follower()->fexecve(*child->directory, child->arguments, envp);
}

FOLLOWER_EXPORT int fexecve(int file, char *const arguments[], char *const envp[])
{
    return start_child(&(struct child){"", false, arguments, envp, &file, .start = call_fexecve});
}

struct spawn_call {
    pid_t *number;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static int call_spawn(const struct child *child, char *const *envp)
{
    const struct spawn_call *call = child->context;
    return (child->searches ? follower()->posix_spawnp : follower()->posix_spawn)(
        call->number, child->file, call->actions, call->attributes, child->arguments, envp);
}

#define SPAWNING_FUNCTION(name, searches)                                                                    \
    FOLLOWER_EXPORT int name(pid_t *number, const char *file, const posix_spawn_file_actions_t *actions,     \
                             const posix_spawnattr_t *attributes, char *const arguments[],                   \
                             char *const envp[])                                                             \
    {                                                                                                        \
        return start_child(&(struct child){file, searches, arguments, envp, .start = call_spawn,             \
                                           &(struct spawn_call){number, actions, attributes}, true});        \
    }
SPAWNING_FUNCTION(posix_spawn, false)
SPAWNING_FUNCTION(posix_spawnp, true)

static void release(struct shim_arena *arena)
{
    int error = errno;
    shim_arena_release(arena);
    errno = error;
}

FOLLOWER_EXPORT int system(const char *command)
{
    struct shim_arena arena = {0};
    int status = follower()->system(with_followed_shell(&arena, command));
    release(&arena);
    return status;
}

FOLLOWER_EXPORT FILE *popen(const char *command, const char *mode)
{
    struct shim_arena arena = {0};
    FILE *stream = follower()->popen(with_followed_shell(&arena, command), mode);
    release(&arena);
    return stream;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#include "follower/ask.h"

#include "base/text.h"
#include "follower/follower.h"
#include "follower/hidden_child.h"
#include "follower/missed.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LONGEST_ANSWER = 1 << 19, // more than the kernel takes in the variables that a fix may set
    MOST_ARGUMENTS = 64
};

struct question {
    struct shim_strings arguments, envp;
    int answer;
    char *stacks;
};

// These two share the program's memory, so they go to the kernel directly.
static int become_command(void *context)
{
    const struct question *question = context;
    if (question->answer == STDOUT_FILENO)
        syscall(SYS_fcntl, STDOUT_FILENO, F_SETFD, 0);
    else
        syscall(SYS_dup3, question->answer, STDOUT_FILENO, 0);
    syscall(SYS_execve, question->arguments.items[0], question->arguments.items, question->envp.items);
    return 1;
}

static int mind_command(void *context)
{
    struct question *question = context;
    run_in_child(become_command, question, question->stacks + CHILD_STACK_SIZE, SIGCHLD);
    return 0;
}

// An environment that has been cleared no longer tells where libraries are, or where links may be kept.
static void add_lost_hints(struct shim_arena *arena, struct shim_strings *envp)
{
    struct shim_strings first =
        strings_of(arena, shim_value_among(envp, "HOME") ? NULL : follower()->first_envp);
    FOR_EACH (const char, variable, first)
        if (!shim_match("LD_*|PYTHON*", variable) &&
            !shim_value_among(envp, shim_copy_part(arena, variable, strcspn(variable, "="))))
            shim_push(arena, envp, variable);
}

static struct question question_for(struct shim_arena *arena, const char *command, const char *letters,
                                    const char *file, char *const *arguments, const struct shim_strings *envp)
{
    struct question question = {.stacks = shim_alloc(arena, 2 * (size_t)CHILD_STACK_SIZE)};
    const char *first[] = {command, SHIM_ASK_OPTION, letters, file};
    shim_push_all(arena, &question.arguments,
                  (&(struct shim_strings){.items = first, .count = COUNT(first)}));
    for (size_t i = 0; arguments && arguments[i] && i < MOST_ARGUMENTS; i++)
        shim_push(arena, &question.arguments, arguments[i]);
    FOR_EACH (const char, variable, *envp)
        shim_push(arena, &question.envp,
                  shim_starts_with(variable, "LD_") ? shim_format(arena, SHIM_HELD_PREFIX "%s", variable)
                                                    : variable);
    add_lost_hints(arena, &question.envp);
    shim_push(arena, &question.arguments, (const char *)NULL);
    shim_push(arena, &question.envp, (const char *)NULL);
    return question;
}

// None unless the answer is whole.
static struct shim_strings read_answer(struct shim_arena *arena, int pipe, const char *file)
{
    struct shim_strings settings = {0};
    int size = 0;
    char *answer = ioctl(pipe, FIONREAD, &size) == 0 && size ? shim_alloc(arena, (size_t)size + 1) : NULL;
    if (!answer || read(pipe, answer, (size_t)size) != size)
        return settings;
    const char *at = answer;
    for (; at < answer + size && strchr(at, '='); at += strlen(at) + 1)
        shim_push(arena, &settings, at);
    if (at + 1 == answer + size && !*at)
        return settings;
    report_past_limit(file);
    return (struct shim_strings){0};
}

struct shim_strings ask_command(struct shim_arena *arena, const char *letters, const char *file,
                                char *const *arguments, const struct shim_strings *envp)
{
    // A bundle has its copy in the same directory.
    const char *command = beside_follower(arena, "cudashim");
    if (command && !shim_exists(arena, command))
        command = beside_follower(arena, SHIM_COMMAND_FROM_FOLLOWER);
    if (!command || shim_os_privileged())
        return (struct shim_strings){0};
    struct question question = question_for(arena, command, letters, file, arguments, envp);
    int ends[2];
    if (arena->failed || pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return (struct shim_strings){0};
    question.answer = ends[1];
    fcntl(ends[1], F_SETPIPE_SZ, LONGEST_ANSWER);
    run_in_hidden_child(mind_command, &question, question.stacks);
    struct shim_strings settings = read_answer(arena, ends[0], file);
    close(ends[0]);
    close(ends[1]);
    return settings;
}

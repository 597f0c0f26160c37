#include "follower/hidden_child.h"

#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// Sanitizers replace clone(), and take it for a fork.
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-*)
int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

void run_in_child(int (*function)(void *), void *context, char *stack, int exit_signal)
{
    int child = __clone(function, stack + CHILD_STACK_SIZE, CLONE_VM | CLONE_VFORK | exit_signal, context);
    if (child > 0)
        syscall(SYS_wait4, child, NULL, __WALL, NULL);
}

// After unshare(CLONE_NEWPID), the end of the first child is the end of the namespace.
static bool may_be_init(void)
{
    static const char namespace[] = "/proc/self/ns/pid_for_children";
    struct stat status;
    struct stat own;
    return lstat(namespace, &status) == 0 &&
           (stat(namespace, &status) != 0 ||
            (stat("/proc/self/ns/pid", &own) == 0 && own.st_ino != status.st_ino));
}

void run_in_hidden_child(int (*function)(void *), void *context, char *stack)
{
    if (may_be_init())
        return;
    // The program's handlers must not run on that stack.
    uint64_t all = UINT64_MAX;
    uint64_t blocked = 0;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &blocked, sizeof all);
    run_in_child(function, context, stack, 0);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, NULL, sizeof all);
}

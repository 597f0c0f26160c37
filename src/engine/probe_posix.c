#include "engine/probe.h"

#include "os/os.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

_Static_assert(sizeof(struct probe) <= PIPE_BUF, "the answer must come in one piece");

static _Noreturn void be_the_child(struct shim_arena *arena, const char *path, int answer)
{
    // With a standard stream closed, the pipe may have its number.
    answer = fcntl(answer, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int stream = 0; stream <= STDERR_FILENO && nowhere >= 0; stream++)
        dup2(nowhere, stream);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    struct probe probe = probe_in_this_process(arena, shim_os_real_path(arena, path));
    _exit(write(answer, &probe, sizeof probe) != (ssize_t)sizeof probe);
}

// A child that is stuck in the kernel outlives SIGKILL, so the wait has a limit too.
static void reap(pid_t child)
{
    enum {
        TRIES = 2000
    };
    kill(child, SIGKILL);
    for (int i = 0; i < TRIES && waitpid(child, NULL, WNOHANG) == 0; i++)
        poll(NULL, 0, 1);
}

struct probe probe_driver(struct shim_arena *arena, const char *path, bool sees_all)
{
    struct probe probe = {.end = PROBE_NOT_RUN};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return probe;
    pid_t child = fork();
    if (child == 0 && sees_all)
        unsetenv(VISIBLE_DEVICES);
    if (child == 0)
        be_the_child(arena, path, ends[1]);
    close(ends[1]);
    if (child > 0) {
        int ready;
        do
            ready = poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, PROBE_SECONDS * 1000);
        while (ready < 0 && errno == EINTR);
        if (ready <= 0 || read(ends[0], &probe, sizeof probe) != (ssize_t)sizeof probe)
            probe = (struct probe){.end = ready <= 0 ? PROBE_TIMED_OUT : PROBE_CRASHED};
        reap(child);
    }
    close(ends[0]);
    return probe;
}

// A real start, for `doctor --run` and `bundle --run`.
#include "cli/following.h"

#include "cli/command.h"
#include "cli/host.h"
#include "inputs/named_programs.h"
#include "os/memory_file.h"
#include "os/paths.h"
#include "resolve/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// The oldest headers that we build with are from before these.
#ifndef F_ADD_SEALS
#define F_ADD_SEALS 1033
#define F_SEAL_WRITE 8
#endif

static int make_recording(void)
{
    void (*on_large_file)(int) = signal(SIGXFSZ, SIG_IGN);
    int file = open_memory_file(SHIM_RECORDING_NAME, MEMORY_FILE_ALLOWS_SEALING);
    if (file < 0 || ftruncate(file, SHIM_RECORDING_SIZE) != 0)
        fail(shim_format(memory, "cannot make room to record the start: %s; raise the limit (ulimit -f)",
                         strerror(errno)));
    (void)signal(SIGXFSZ, on_large_file);
    return file;
}

// It cannot be sealed while a process has it mapped. Helpers that end with their parent get a second for
// that.
static bool is_still_in_use(int recording)
{
    for (int tries = 0; tries < 100; tries++) {
        if (fcntl(recording, F_ADD_SEALS, F_SEAL_WRITE) == 0 || errno != EBUSY)
            return false;
        usleep(10000);
    }
    return true;
}

static struct observation read_recording(int recording, const char *failure)
{
    bool goes_on = is_still_in_use(recording);
    uint64_t used = 0;
    size_t room = SHIM_RECORDING_SIZE - sizeof used;
    bool is_read = shim_os_read(recording, 0, &used, sizeof used) == sizeof used;
    size_t size = used < room ? used : room;
    char *records = shim_alloc(memory, size + 1);
    is_read &= shim_os_read(recording, sizeof used, records, size) == (int64_t)size;
    struct observation observation = read_observation(memory, records, size, failure);
    observation.is_cut_short |= !is_read || used > size;
    observation.goes_on = goes_on;
    return observation;
}

static _Noreturn void become(const struct shim_strings *words, const char *file, const char *options,
                             const char *recording)
{
    struct shim_look look = look_at_program(file);
    struct settings settings = {0};
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (!strstr(options, SHIM_ONLY_WATCHES)) {
        struct workload workload = {memory, .is_followed = !look.why_not_followed,
                                    strstr(options, SHIM_GPU_OPTIONAL) != NULL, .will_run = true};
        add_start(&workload, file, words, &look);
        settings = fix_for(&workload, NULL).settings;
    }
    set_fix_and_follower(&settings, follower_to_preload(), shim_format(memory, "%s:%s", options, recording),
                         &look);
    _exit(host_execute(words));
}

static volatile sig_atomic_t is_interrupted;

static void note_interrupt(int number)
{
    is_interrupted = number == SIGINT;
}

// An interrupt ends the command, or is caught by it, and what was seen until then is reported.
static const char *wait_for(pid_t child)
{
    int status = 0;
    void (*on_interrupt)(int) = signal(SIGINT, note_interrupt);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    (void)signal(SIGINT, on_interrupt);
    is_interrupted |= WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
    if (WIFSIGNALED(status))
        return is_interrupted ? NULL : shim_format(memory, "was ended by signal %d", WTERMSIG(status));
    return WEXITSTATUS(status) ? shim_format(memory, "exited with status %d", WEXITSTATUS(status)) : NULL;
}

// Nobody was there to record it, and it may die before the follower is loaded.
static void add_first_process(struct observation *observation, const struct shim_look *look)
{
    struct seen_process first = {shim_os_real_path(memory, look->program), shim_os_real_path(memory, "."),
                                 own_envp(), .has_failed = observation->failure != NULL,
                                 look->hides_children};
    first.is_silent = !has_reported(memory, observation, first.program);
    shim_push(memory, &observation->processes, KEEP(memory, struct seen_process, &first));
}

struct observation watch_command(const struct shim_strings *words, const char *options)
{
    const char *file = find_program(memory, words->items[0]);
    struct shim_look look = file ? look_at_program(file) : (struct shim_look){0};
    if (!look.program || access(file, X_OK) != 0)
        fail(shim_format(memory,
                         "cannot run '%s': it is not a program that can be started; check its path, its mode "
                         "and its #! line",
                         words->items[0]));
    if (!follower_to_preload())
        fail(why_no_follower());
    int recording = make_recording();
    const char *path = shim_format(memory, "%s/fd/%d", shim_os_real_path(memory, "/proc/self"), recording);
    (void)fflush(NULL);
    (void)signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child < 0)
        fail("cannot start another process; raise the limit (ulimit -u), then try again");
    if (child == 0)
        become(words, file, options, path);
    struct observation observation = read_recording(recording, wait_for(child));
    observation.is_interrupted = is_interrupted;
    add_first_process(&observation, &look);
    return observation;
}

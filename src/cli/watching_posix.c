// A real start, for `doctor --run` and `bundle --run`.
#include "cli/following.h"

#include "cli/command.h"
#include "cli/host.h"
#include "finder/recording.h"
#include "inputs/named_programs.h"
#include "os/paths.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

// The oldest headers that we build with are from before this call.
#if !defined(SYS_memfd_create) && defined(__aarch64__)
#define SYS_memfd_create 279
#elif !defined(SYS_memfd_create)
#define SYS_memfd_create 319
#endif

// Sets the path by which other processes reach it.
static const struct shim_recording *make_recording(const char **path)
{
    enum {
        CLOSE_ON_EXEC = 1
    };
    void (*on_large_file)(int) = signal(SIGXFSZ, SIG_IGN);
    int file = (int)syscall(SYS_memfd_create, SHIM_RECORDING_NAME, CLOSE_ON_EXEC);
    void *recording = file >= 0 && ftruncate(file, SHIM_RECORDING_SIZE) == 0
                          ? mmap(NULL, SHIM_RECORDING_SIZE, PROT_READ, MAP_SHARED, file, 0)
                          : MAP_FAILED;
    if (recording == MAP_FAILED)
        fail(shim_format(memory,
                         "cannot make room to record the start: %s; raise the limits (ulimit -f and -v)",
                         strerror(errno)));
    (void)signal(SIGXFSZ, on_large_file);
    *path = shim_format(memory, "%s/fd/%d", shim_os_real_path(memory, "/proc/self"), file);
    return recording;
}

static _Noreturn void become(const struct shim_texts *words, const char *file, const char *options,
                             const char *recording)
{
    struct shim_look look = look_at_program(file);
    struct settings settings = {0};
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (!strstr(options, SHIM_ONLY_WATCHES)) {
        struct workload workload = {memory, .is_followed = look.can_load_follower,
                                    strstr(options, SHIM_GPU_OPTIONAL) != NULL, .will_run = true};
        add_start(&workload, file, words, &look);
        settings = fix_for(&workload, NULL).settings;
    }
    set_fix_and_follower(&settings, look.can_load_follower ? follower_to_preload() : NULL,
                         shim_format(memory, "%s:%s", options, recording), &look);
    _exit(host_execute(words));
}

// An interrupt ends the command, and what was seen until then is reported.
static const char *wait_for(pid_t child, bool *is_interrupted)
{
    int status = 0;
    void (*on_interrupt)(int) = signal(SIGINT, SIG_IGN);
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    (void)signal(SIGINT, on_interrupt);
    *is_interrupted = WIFSIGNALED(status) && WTERMSIG(status) == SIGINT;
    if (WIFSIGNALED(status))
        return *is_interrupted ? NULL : shim_format(memory, "was ended by signal %d", WTERMSIG(status));
    return WEXITSTATUS(status) ? shim_format(memory, "exited with status %d", WEXITSTATUS(status)) : NULL;
}

// Nobody was there to record it, and it may die before the follower is loaded.
static void add_first_process(struct observation *observation, const struct shim_look *look)
{
    struct seen_process first = {shim_os_real_path(memory, look->program), shim_os_real_path(memory, "."),
                                 own_variables(), .has_failed = observation->failure != NULL,
                                 look->hides_children};
    first.is_silent = !has_reported(memory, observation, first.program);
    shim_push(memory, &observation->processes, KEEP(memory, struct seen_process, &first));
}

struct observation watch_command(const struct shim_texts *words, const char *options)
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
    const char *path = NULL;
    const struct shim_recording *recording = make_recording(&path);
    (void)fflush(NULL);
    (void)signal(SIGCHLD, SIG_DFL);
    pid_t child = fork();
    if (child < 0)
        fail("cannot start another process; raise the limit (ulimit -u), then try again");
    if (child == 0)
        become(words, file, options, path);
    bool is_interrupted = false;
    const char *failure = wait_for(child, &is_interrupted);
    // What it has left running may go on writing.
    uint64_t used = __atomic_load_n(&recording->used, __ATOMIC_ACQUIRE);
    size_t size = used < sizeof recording->records ? used : sizeof recording->records;
    char *records = memcpy(shim_alloc(memory, size + 1), recording->records, size);
    struct observation observation = read_observation(memory, records, size, failure);
    observation.is_cut_short |= used > size;
    observation.is_interrupted = is_interrupted;
    add_first_process(&observation, &look);
    return observation;
}

#include "follower/missed.h"

#include "base/text.h"
#include "finder/search.h"
#include "follower/follower.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#define LINK_START "cudashim-missed-"

// A child leaves the name as the target of a link, which takes one call and no descriptor.
static const char *const directories[] = {"/dev/shm", "/tmp"};

static char own_miss[NAME_MAX + 1];

struct link_path {
    char text[sizeof "/dev/shm/" LINK_START + sizeof follower()->command];
};

static struct link_path link_for(const char *directory, const char *command)
{
    struct link_path path;
    stpcpy(stpcpy(stpcpy(path.text, directory), "/" LINK_START), command);
    return path;
}

static struct link_path link_in(size_t directory)
{
    return link_for(directories[directory], follower()->command);
}

// A command's number is that of its process, and nine more digits.
static bool has_ended(const char *command)
{
    pid_t process = (pid_t)(strtoull(command, NULL, 10) / 1000000000);
    return process > 0 && kill(process, 0) != 0 && errno == ESRCH;
}

// A command that a signal ends cannot remove its link, so the next one does.
static void remove_if_stale(const char *name, enum shim_file_kind kind, void *directory)
{
    (void)kind;
    const char *command = shim_starts_with(name, LINK_START) ? name + strlen(LINK_START) : NULL;
    if (command && strlen(command) < sizeof follower()->command && has_ended(command))
        unlink(link_for(directory, command).text);
}

void note_missed(const char *library)
{
    static atomic_bool is_writing;
    if (is_commands_own_process()) {
        if (strlen(library) < sizeof own_miss && !atomic_exchange(&is_writing, true)) {
            stpcpy(own_miss, library);
            is_writing = false;
        }
        return;
    }
    for (size_t i = 0; *follower()->command && !has_ended(follower()->command) && i < COUNT(directories);
         i++) {
        shim_os_visit(&(struct shim_arena){.fixed = true}, directories[i], remove_if_stale,
                      (void *)directories[i]);
        unlink(link_in(i).text);
        if (symlink(library, link_in(i).text) == 0)
            return;
    }
}

static const char *line_about(struct shim_arena *arena, const char *library)
{
    struct shim_name name;
    bool has_stand_in = !follower()->is_gpu_optional && shim_name_parse(arena, library, &name) &&
                        shim_stand_in_file(arena, SHIM_HOST_PLATFORM, &name);
    return shim_format(
        arena,
        "cudashim: %s was needed, and no usable copy is installed. Install it (`cudashim doctor` "
        "says how)%s.\n",
        library, has_stand_in ? ", or go on without it under `cudashim run --gpu-optional`" : "");
}

// A program that has closed it may have got the same descriptor for a file of data.
static bool has_kept_stderr(void)
{
    struct stat now;
    const struct stat *first = &follower()->first_stderr;
    return fstat(STDERR_FILENO, &now) == 0 && now.st_dev == first->st_dev && now.st_ino == first->st_ino;
}

void report_missed(int status)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./";
    char childs_miss[sizeof own_miss] = "";
    struct rusage children;
    bool has_had_children = getrusage(RUSAGE_CHILDREN, &children) != 0 || children.ru_minflt;
    for (size_t i = 0; has_had_children && i < COUNT(directories); i++)
        if (readlink(link_in(i).text, childs_miss, sizeof childs_miss - 1) > 0)
            unlink(link_in(i).text);
    const char *library = *own_miss ? own_miss : childs_miss;
    _Alignas(16) char memory[2048];
    struct shim_arena arena = {.free = memory, .room = sizeof memory, .fixed = true};
    if (status && *library && !library[strspn(library, plain)] && has_kept_stderr() &&
        !shim_switch(&arena, "CUDASHIM_QUIET"))
        shim_os_report(line_about(&arena, library));
    *own_miss = 0;
}

void report_past_limit(const char *name)
{
    _Alignas(16) char memory[2048];
    struct shim_arena arena = {.free = memory, .room = sizeof memory, .fixed = true};
    if (!shim_switch(&arena, "CUDASHIM_QUIET"))
        shim_os_report(
            shim_format(&arena,
                        "cudashim: %.*s gets no cure: its dependencies are past cudashim's limits, or memory "
                        "has run out; shorten LD_LIBRARY_PATH, or raise the limit (ulimit)\n",
                        NAME_MAX, shim_base_name(name)));
}

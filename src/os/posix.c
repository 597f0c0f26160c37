#include "os/facts.h"

#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

const char shim_os_path_separator[] = ":";

static void note_shortage(struct shim_arena *arena)
{
    if (errno == ENOMEM || errno == EMFILE || errno == ENFILE)
        shim_arena_fail(arena);
}

struct shim_file_info shim_os_ask_for_info(struct shim_arena *arena, const char *path)
{
    struct stat status;
    if (TEMP_FAILURE_RETRY(stat(path, &status)) != 0) {
        note_shortage(arena);
        bool absent = errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG;
        return (struct shim_file_info){.kind = absent           ? SHIM_FILE_ABSENT
                                               : errno == ELOOP ? SHIM_FILE_LOOP
                                                                : SHIM_FILE_DENIED};
    }
    return (struct shim_file_info){
        .kind = S_ISREG(status.st_mode)   ? SHIM_FILE_REGULAR
                : S_ISDIR(status.st_mode) ? SHIM_FILE_DIRECTORY
                                          : SHIM_FILE_SPECIAL,
        .anyone_writes = (status.st_mode & S_IWOTH) != 0,
        .is_sticky = (status.st_mode & S_ISVTX) != 0,
        .changes_identity = (status.st_mode & (S_ISUID | S_ISGID)) != 0,
        .size = (uint64_t)status.st_size,
        .device = status.st_dev,
        .inode = status.st_ino,
    };
}

static int open_with(struct shim_arena *arena, const char *path, int flags)
{
    int file = (int)TEMP_FAILURE_RETRY(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | flags));
    if (file < 0)
        note_shortage(arena);
    return file;
}

intptr_t shim_os_open(struct shim_arena *arena, const char *path)
{
    return open_with(arena, path, 0);
}

int64_t shim_os_read(intptr_t file, uint64_t offset, void *buffer, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t count = pread((int)file, (char *)buffer + done, size - done, (off_t)(offset + done));
        if (count == 0)
            break;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return -1;
    }
    return (int64_t)done;
}

void shim_os_close(intptr_t file)
{
    close((int)file);
}

// Not opendir, whose large buffer makes the host's heap grow and shrink for each directory.
void shim_os_visit(struct shim_arena *arena, const char *directory, shim_entry_visitor *visit, void *context)
{
    int file = open_with(arena, directory, O_DIRECTORY);
    _Alignas(struct dirent64) char entries[8192];
    long size = 0;
    while (file >= 0 &&
           (size = TEMP_FAILURE_RETRY(syscall(SYS_getdents64, file, entries, sizeof entries))) > 0) {
        for (long at = 0; at < size;) {
            const char *name = entries + at + offsetof(struct dirent64, d_name);
            char type = entries[at + (long)offsetof(struct dirent64, d_type)];
            if (*name != '.' || !shim_match(".|..", name))
                visit(name,
                      type == DT_REG   ? SHIM_FILE_REGULAR
                      : type == DT_DIR ? SHIM_FILE_DIRECTORY
                                       : SHIM_FILE_ABSENT,
                      context);
            unsigned short length;
            memcpy(&length, entries + at + offsetof(struct dirent64, d_reclen), sizeof length);
            at += length;
        }
    }
    if (size < 0)
        note_shortage(arena);
    if (file >= 0)
        close(file);
}

// The kernel tells in two calls what realpath() takes one for each directory to learn.
static bool ask_kernel_for_path(const char *path, char real[PATH_MAX])
{
    int file = open(path, O_PATH | O_CLOEXEC);
    if (file < 0)
        return false;
    char link[32] = "/proc/self/fd/";
    size_t end = strlen(link);
    for (int rest = file; rest >= 10; rest /= 10)
        end++;
    for (int rest = file; !link[end]; rest /= 10)
        link[end--] = (char)('0' + rest % 10);
    ssize_t length = readlink(link, real, PATH_MAX - 1);
    close(file);
    real[length > 0 ? length : 0] = 0;
    return *real == '/' && length < PATH_MAX - 1 && !shim_ends_with(real, " (deleted)");
}

const char *shim_os_ask_for_real_path(struct shim_arena *arena, const char *path)
{
    char real[PATH_MAX];
    do {
        if (ask_kernel_for_path(path, real) || realpath(path, real))
            return shim_copy(arena, real);
    } while (errno == EINTR);
    note_shortage(arena);
    return path;
}

const char *shim_os_release(struct shim_arena *arena)
{
    struct utsname system;
    return uname(&system) == 0 ? shim_copy(arena, system.release) : "";
}

// Such a file claims to be empty, and fills the buffer unless it has no more.
const char *shim_os_read_kernel_file(struct shim_arena *arena, const char *path, size_t limit, size_t *size)
{
    int file = open_with(arena, path, 0);
    const char *content = NULL;
    ssize_t count = 0;
    for (size_t room = 1024; file >= 0 && !content && count >= 0 && room <= limit; room *= 4) {
        char *buffer = shim_alloc(arena, room);
        count = buffer ? TEMP_FAILURE_RETRY(pread(file, buffer, room, 0)) : -1;
        content = count >= 0 && (size_t)count < room ? buffer : NULL;
    }
    if (file >= 0)
        close(file);
    *size = content ? (size_t)count : 0;
    return content;
}

bool shim_os_is_absolute(const char *path)
{
    return path[0] == '/';
}

bool shim_os_privileged(void)
{
    return getauxval(AT_SECURE) != 0;
}

const char *shim_os_variable(struct shim_arena *arena, const char *name)
{
    const char *value = shim_os_privileged() ? NULL : getenv(name);
    return value && *value ? shim_copy(arena, value) : NULL;
}

// A pipe that nobody reads, or a log at its size limit, would kill the host by a signal.
void shim_os_report(const char *line)
{
    sigset_t deadly;
    sigset_t blocked;
    sigemptyset(&deadly);
    sigaddset(&deadly, SIGPIPE);
    sigaddset(&deadly, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &deadly, &blocked);
    if (TEMP_FAILURE_RETRY(write(STDERR_FILENO, line, strlen(line))) < 0 &&
        (errno == EPIPE || errno == EFBIG)) {
        sigemptyset(&deadly);
        sigaddset(&deadly, errno == EPIPE ? SIGPIPE : SIGXFSZ);
        sigtimedwait(&deadly, NULL, &(struct timespec){0});
    }
    sigprocmask(SIG_SETMASK, &blocked, NULL);
}

const char *shim_os_native_path(struct shim_arena *arena, const char *path)
{
    (void)arena;
    return path;
}

const char *shim_os_windows_directory(struct shim_arena *arena)
{
    (void)arena;
    return NULL;
}

struct shim_strings shim_os_variable_names(struct shim_arena *arena, const char *pattern)
{
    struct shim_strings names = {0};
    for (char **entry = environ; entry && *entry; entry++) {
        const char *name = shim_copy_part(arena, *entry, strcspn(*entry, "="));
        if (shim_match(pattern, name))
            shim_push(arena, &names, name);
    }
    return names;
}

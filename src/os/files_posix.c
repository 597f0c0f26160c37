#include "os/files.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

void lock_directory(struct shim_arena *arena, const char *directory)
{
    (void)arena;
    // A size limit, or a reader that goes away, must end in an error and a rollback.
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    // Some network file systems have no locks; the work goes on without.
    int file = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (file >= 0)
        flock(file, LOCK_EX);
}

bool is_taken(struct shim_arena *arena, const char *path)
{
    (void)arena;
    struct stat status;
    return lstat(path, &status) == 0;
}

const char *link_target(struct shim_arena *arena, const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);
    return length < 0 ? NULL : shim_copy_part(arena, target, (size_t)length);
}

bool may_use_device(const char *path)
{
    return access(path, R_OK | W_OK) == 0;
}

bool may_write_in(const char *directory)
{
    return access(directory, W_OK) == 0;
}

bool may_be_started(const char *path)
{
    return access(path, X_OK) == 0;
}

FILE *create_file(struct shim_arena *arena, const char *path, bool executable)
{
    (void)arena;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, executable ? ACCESSPERMS : DEFFILEMODE);
    return file < 0 ? NULL : fdopen(file, "wb");
}

bool finish_file(FILE *file)
{
    bool written = !ferror(file) && fflush(file) == 0 && (fsync(fileno(file)) == 0 || errno == EINVAL);
    int error = errno;
    bool closed = fclose(file) == 0;
    if (!written)
        errno = error;
    return written && closed;
}

bool create_link(struct shim_arena *arena, const char *path, const char *target)
{
    (void)arena;
    return symlink(target, path) == 0;
}

bool create_hard_link(struct shim_arena *arena, const char *path, const char *existing)
{
    (void)arena;
    return linkat(AT_FDCWD, existing, AT_FDCWD, path, 0) == 0;
}

bool create_directory(struct shim_arena *arena, const char *path)
{
    (void)arena;
    return mkdir(path, ACCESSPERMS) == 0;
}

bool move_file(struct shim_arena *arena, const char *from, const char *to)
{
    (void)arena;
    return rename(from, to) == 0;
}

bool remove_file(struct shim_arena *arena, const char *path)
{
    (void)arena;
    return unlink(path) == 0;
}

bool remove_directory(struct shim_arena *arena, const char *path)
{
    (void)arena;
    return rmdir(path) == 0;
}

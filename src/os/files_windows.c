#include "os/files.h"

#include "base/map.h"
#include "base/text.h"
#include "os/os.h"
#include "os/wide.h"

#include <direct.h>
#include <errno.h>
#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>

void lock_directory(struct shim_arena *arena, const char *directory)
{
    const char *name = shim_format(arena, "cudashim-bundle-%llx", (unsigned long long)hash_text(directory));
    HANDLE mutex = CreateMutexW(NULL, FALSE, shim_widen(arena, name));
    if (mutex)
        WaitForSingleObject(mutex, INFINITE);
}

bool is_taken(struct shim_arena *arena, const char *path)
{
    return GetFileAttributesW(shim_wide_path(arena, path)) != INVALID_FILE_ATTRIBUTES;
}

// A bundle makes no links here, so it only matters that this is one.
const char *link_target(struct shim_arena *arena, const char *path)
{
    return is_taken(arena, path) &&
                   GetFileAttributesW(shim_wide_path(arena, path)) & FILE_ATTRIBUTE_REPARSE_POINT
               ? shim_os_real_path(arena, path)
               : NULL;
}

bool may_use_device(const char *path)
{
    return path != NULL;
}

bool may_write_in(const char *directory)
{
    return directory != NULL;
}

bool may_be_started(const char *path)
{
    (void)path;
    return true;
}

FILE *create_file(struct shim_arena *arena, const char *path, bool executable)
{
    (void)executable;
    int file = _wopen(shim_wide_path(arena, path), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT,
                      _S_IREAD | _S_IWRITE);
    return file < 0 ? NULL : _fdopen(file, "wb");
}

bool finish_file(FILE *file)
{
    bool written = !ferror(file) && fflush(file) == 0 && _commit(_fileno(file)) == 0;
    return fclose(file) == 0 && written;
}

bool create_link(struct shim_arena *arena, const char *path, const char *target)
{
    (void)arena;
    (void)path;
    (void)target;
    errno = ENOSYS;
    return false;
}

bool create_hard_link(struct shim_arena *arena, const char *path, const char *existing)
{
    return CreateHardLinkW(shim_wide_path(arena, path), shim_wide_path(arena, existing), NULL);
}

bool create_directory(struct shim_arena *arena, const char *path)
{
    return _wmkdir(shim_wide_path(arena, path)) == 0;
}

bool move_file(struct shim_arena *arena, const char *from, const char *to)
{
    bool moved = MoveFileExW(shim_wide_path(arena, from), shim_wide_path(arena, to),
                             MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
    errno = GetLastError() == ERROR_DISK_FULL ? ENOSPC : EACCES;
    return moved;
}

bool remove_file(struct shim_arena *arena, const char *path)
{
    return _wunlink(shim_wide_path(arena, path)) == 0;
}

bool remove_directory(struct shim_arena *arena, const char *path)
{
    return _wrmdir(shim_wide_path(arena, path)) == 0;
}

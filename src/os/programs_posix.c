#include "os/paths.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

const char *find_program(struct shim_arena *arena, const char *name)
{
    if (strchr(name, '/'))
        return shim_exists(arena, name) ? name : NULL;
    const char *path = getenv("PATH");
    struct shim_strings directories = shim_split(arena, !path ? "/bin:/usr/bin" : *path ? path : ".", ":");
    FOR_EACH (const char, directory, directories) {
        const char *file = shim_path(arena, *directory ? directory : ".", name);
        if (shim_os_stat(arena, file).kind == SHIM_FILE_REGULAR && access(file, X_OK) == 0)
            return file;
    }
    return NULL;
}

bool starts_privileged(const char *program)
{
    struct stat file;
    struct statvfs file_system;
    if (stat(program, &file) != 0)
        return false;
    bool asks = (file.st_mode & S_ISUID && file.st_uid != getuid()) ||
                (file.st_mode & S_ISGID && file.st_mode & S_IXGRP && file.st_gid != getgid()) ||
                (!is_superuser() && getxattr(program, "security.capability", NULL, 0) > 0);
    return asks && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1 && statvfs(program, &file_system) == 0 &&
           !(file_system.f_flag & ST_NOSUID);
}

bool is_superuser(void)
{
    return getuid() == 0;
}

// Closing any descriptor of a file drops all of the process's fcntl() locks on it. A child has descriptors of
// its own, so it does the looking where the file is locked.
#include "follower/look.h"

#include "follower/hidden_child.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

// docs/limits.md states this. poll() takes no more than the process may have open.
enum {
    DESCRIPTORS_LOOKED_AT = 256
};

// True too if the lock is another's, which only costs the child.
static bool is_open_and_locked(struct shim_arena *arena, const char *path)
{
    struct pollfd *all = shim_alloc(arena, DESCRIPTORS_LOOKED_AT * sizeof *all);
    for (int i = 0; all && i < DESCRIPTORS_LOOKED_AT; i++)
        all[i] = (struct pollfd){.fd = i};
    struct stat file;
    if (!all || stat(path, &file) != 0 || poll(all, DESCRIPTORS_LOOKED_AT, 0) < 0)
        return false;
    for (int i = 0; i < DESCRIPTORS_LOOKED_AT; i++) {
        struct stat opened;
        struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
        if (!(all[i].revents & POLLNVAL) && fstat(i, &opened) == 0 && opened.st_dev == file.st_dev &&
            opened.st_ino == file.st_ino)
            return fcntl(i, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
    }
    return false;
}

struct looking {
    struct shim_machine *machine;
    const char *path;
    const struct shim_texts *variables;
    struct shim_look look;
};

static int look_now(void *context)
{
    struct looking *looking = context;
    looking->look = shim_look_at_program(looking->machine, looking->path, looking->variables);
    return 0;
}

struct shim_look look_keeping_locks(struct shim_machine *machine, const char *path,
                                    const struct shim_texts *variables)
{
    struct looking looking = {machine, path, .variables = variables};
    char *stack =
        is_open_and_locked(machine->arena, path) ? shim_alloc(machine->arena, CHILD_STACK_SIZE) : NULL;
    if (stack)
        run_in_hidden_child(look_now, &looking, stack);
    else if (!machine->arena->failed)
        look_now(&looking);
    return looking.look;
}

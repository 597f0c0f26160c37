// The environment for a program that is being started: its fix, and the follower if it can load that.
#ifndef FOLLOWER_CHILD_H
#define FOLLOWER_CHILD_H

#include "follower/follower.h"

struct child {
    const char *file;
    bool searches; // PATH
    char *const *arguments;
    char *const *envp;
    const int *directory; // that a relative file starts from, or the file itself if that is ""; may be NULL
    int (*start)(const struct child *child, char *const *envp);
    const void *context;
    bool is_spawned; // as a new process, rather than in the place of this one
};

// Returns what `start` does. This may run after vfork: it uses no heap and no lock, and leaves no memory
// behind.
int start_child(const struct child *child);
// For system() and popen(), which take no environment: a line that runs the command in a followed shell.
const char *with_followed_shell(struct shim_arena *arena, const char *command);

#endif

#ifndef FOLLOWER_LOOK_H
#define FOLLOWER_LOOK_H

#include "resolve/following.h"

// As shim_look_at_program(), but the process keeps an fcntl() lock that it holds on the file.
struct shim_look look_keeping_locks(struct shim_machine *machine, const char *path,
                                    const struct shim_strings *envp);

#endif

// The cure of a start takes links, and perhaps a trial of the driver, so the command is asked for it.
#ifndef FOLLOWER_ASK_H
#define FOLLOWER_ASK_H

#include "base/list.h"

// Its answer to SHIM_ASK_OPTION; none if it fails. Needs no heap if the arena is fixed.
struct shim_strings ask_command(struct shim_arena *arena, const char *letters, const char *file,
                                char *const *arguments, const struct shim_strings *envp);

#endif

#ifndef ENGINE_LATE_H
#define ENGINE_LATE_H

#include "engine/engine.h"

// Why the process's Python cannot load the follower that lies in the directory, as a clause; or NULL. The
// installed follower is tried in a child process, so nothing of the input runs, and a rule that holds for
// that Python alone goes unseen.
const char *why_not_followed_late(struct engine *engine, const struct process *process,
                                  const char *directory);

#endif

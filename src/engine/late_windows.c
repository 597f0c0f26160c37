#include "engine/late.h"

// A hook loads no follower here.
const char *why_not_followed_late(struct engine *engine, const struct process *process, const char *directory)
{
    (void)engine, (void)process, (void)directory;
    return NULL;
}

#include "engine/late.h"

// A hook loads no follower here.
const char *why_not_followed_late(struct engine *engine, const struct launch *launch, const char *directory)
{
    (void)engine, (void)launch, (void)directory;
    return NULL;
}

// Private directories of links, which put chosen libraries on the search path and nothing else.
#ifndef APPLY_LINK_DIRECTORY_H
#define APPLY_LINK_DIRECTORY_H

#include "engine/plan.h"

// A directory of the user's own that holds these links, or NULL if none can be made. With `for_any_user`,
// others may follow the links if they know their names.
const char *make_link_directory(struct shim_arena *arena, const struct links *links, bool for_any_user);
bool is_link_directory(const char *path);

#endif

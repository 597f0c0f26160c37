#ifndef FOLLOWER_EMPTY_LIBRARY_H
#define FOLLOWER_EMPTY_LIBRARY_H

#include "base/list.h"

// Loads a library that has nothing but dependencies on these paths, and a SONAME unless that is NULL. So the
// first of them gets a second name, or binds to the others ahead of its own dependencies. On failure returns
// false, and sets dlerror().
bool load_empty_library(struct shim_arena *arena, const char *soname, const struct shim_strings *paths,
                        int mode);

#endif

// What conda has recorded of the packages in a prefix.
#ifndef INPUTS_CONDA_H
#define INPUTS_CONDA_H

#include "base/list.h"

// The installed packages that list a file of this name, each as NAME-VERSION-BUILD.
struct shim_strings conda_owners(struct shim_arena *arena, const char *prefix, const char *file);
// Whether that package requires one whose name starts so.
bool conda_depends_on(struct shim_arena *arena, const char *prefix, const char *owner, const char *package);

#endif

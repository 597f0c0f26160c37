// What a bundle puts into a Python's site: a .pth file, and the small package that it imports.
#ifndef INPUTS_HOOK_H
#define INPUTS_HOOK_H

#include "inputs/python.h"
#include "resolve/bundled.h"

#define HOOK_PATH_FILE "cudashim.pth"
#define HOOK_CODE "__init__.py"

// Whether the site has a hook that Python would start.
bool has_hook(struct shim_arena *arena, const char *site);

// The directory of the hook that this Python starts, or NULL. Adds what that remembers to the workload.
const char *hook_of(struct workload *workload, const struct python *python);

#endif

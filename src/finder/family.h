// The files that belong with a library and come from its installation.
#ifndef SHIM_FAMILY_H
#define SHIM_FAMILY_H

#include "finder/verdict.h"

// The sound libraries beside the real file of `main_library` whose names fit the pattern, one for each
// SONAME, of its own major version. Their `soname` is never NULL.
struct shim_modules shim_family_of(struct shim_arena *arena, const struct shim_library *library,
                                   const struct shim_candidate *main_library, const char *pattern);

#endif

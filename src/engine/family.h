// The files that a library opens by name, and that must come from its own installation.
#ifndef ENGINE_FAMILY_H
#define ENGINE_FAMILY_H

#include "engine/engine.h"

struct family {
    struct shim_modules members; // those beside its real file; each has a `soname`
    struct shim_strings absent;  // the names of parts that it asks for, and that are not there
};

const struct family *family_of(struct engine *engine, const struct shim_name *name, const char *path);

// The names of parts that the library at `path` may ask for and does without, and that another installation
// of it has.
struct shim_strings parts_only_in(struct engine *engine, const struct shim_name *name, const char *path,
                                  const char *other);

#endif

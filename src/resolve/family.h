// What one of NVIDIA's libraries must get from its own installation.
#ifndef RESOLVE_FAMILY_H
#define RESOLVE_FAMILY_H

#include "resolve/walk.h"

// Sets the choice's `part_of`. Returns whether it has set its file too.
bool choose_from_family(struct walk *walk, const struct resolved *resolved, struct choice *choice);

#define OF_ANOTHER_INSTALLATION "from another installation than the library that opens it"
// Whether the part lies beside another build of the library.
bool is_of_another_installation(struct shim_arena *arena, const char *part,
                                const struct shim_module *library);

// A DLL that is not NVIDIA's, which the library may need and its installer leaves to the user; or NULL.
const char *outsider_of(const struct shim_name *name);

#endif

// Carries out what resolve() has chosen for a dlopen.
#ifndef FOLLOWER_SUPPLY_H
#define FOLLOWER_SUPPLY_H

#include "resolve/resolve.h"

// Loads the chosen files. Returns the name to give to dlopen; or NULL if one did not load, which is then
// among the rejected.
const char *supply(struct resolution *resolution, int mode);

// Whether any library is loaded only because it was chosen, and whether this one is.
bool has_supplied(void);
bool was_supplied(const char *path);

#endif

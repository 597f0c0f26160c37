// The rules of resolve(), for its own files.
#ifndef RESOLVE_CHOOSE_H
#define RESOLVE_CHOOSE_H

#include "resolve/resolve.h"

// Each returns whether it has made a choice that changes the walk.
bool choose_for(struct resolution *resolution, const struct resolved *resolved);
bool choose_for_unlinked_code(struct resolution *resolution);

#endif

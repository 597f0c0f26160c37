#ifndef FOLLOWER_LOADED_H
#define FOLLOWER_LOADED_H

#include <stdbool.h>

// Whether a loaded library has this path or SONAME. It takes the same time however many there are, and is
// wrong only by saying no. A library with no SONAME is taken to answer to the name of its file.
bool is_loaded(const char *name);

#endif

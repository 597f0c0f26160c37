#ifndef FOLLOWER_INTERPOSE_H
#define FOLLOWER_INTERPOSE_H

#include <stdbool.h>

// Has code that the loader binds to the C library get the follower's dlopen and its ways to start a program.
// Only a constructor may reach loaded code too, since no other thread is loading then. A pointer that code
// has already taken stays as it is. Returns NULL, or a clause on why it cannot be done.
const char *interpose(bool reaches_loaded_code);

#endif

// One call of dlopen in the live process, for the follower's own files.
#ifndef FOLLOWER_DLOPEN_H
#define FOLLOWER_DLOPEN_H

#include "follower/follower.h"

// In the two registers that the trampoline in dlopen_*.S expects.
struct prepared_call {
    const char *name;
    dlopen_function *function;
};

// Loads what the call would miss or get wrong. Returns how the call is to go ahead.
struct prepared_call prepare_dlopen(const char *name, int mode, const void *caller);

#endif

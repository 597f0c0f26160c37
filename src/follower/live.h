// The live process, as resolve() sees it.
#ifndef FOLLOWER_LIVE_H
#define FOLLOWER_LIVE_H

#include "resolve/view.h"
#include "resolve/walk.h"

struct live_process {
    struct view view;
    const struct shim_module *caller; // of dlopen; may be NULL
};

// `caller` is an address in the code that calls dlopen.
struct live_process look_at_process(struct shim_machine *machine, const void *caller);
// Only for a walk of that name that looks for CUDA. Its cost does not grow with the libraries that were
// loaded after the caller.
struct live_process quick_look_at_process(struct shim_machine *machine, const void *caller, const char *name);

#endif

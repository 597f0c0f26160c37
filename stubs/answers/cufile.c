#include "standin/standin.h"

enum {
    DRIVER_NOT_INITIALIZED = 5001,
    PLATFORM_NOT_SUPPORTED = 5007
};

// A positive number would be a count of bytes.
static intptr_t no_transfer(void)
{
    return -DRIVER_NOT_INITIALIZED;
}

static long no_users(void)
{
    return 0;
}

static const struct shim_own_answer own[] = {
    {"cuFileRead|cuFileWrite", (shim_function)no_transfer, SHIM_FAILS_IN_KIND},
    {"cuFileUseCount", (shim_function)no_users, SHIM_FAILS_IN_KIND},
};

const struct shim_answers shim_answers = {DRIVER_NOT_INITIALIZED, PLATFORM_NOT_SUPPORTED, own,
                                          .own_count = COUNT(own)};

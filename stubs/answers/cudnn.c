#include "statuses.h"

#include <stdio.h>

// cuDNN 9 numbered its statuses anew.
#if SHIM_MAJOR_VERSION >= 9
#define STATUSES "cudnn9_statuses.inc"
#define NOT_INITIALIZED 1001
#define NOT_SUPPORTED 3000
#else
#define STATUSES "cudnn8_statuses.inc"
#define NOT_INITIALIZED 1
#define NOT_SUPPORTED 9
#endif

#define CODE_PREFIX "CUDNN_STATUS_"

static const char *get_error_string(int status)
{
    switch (status) {
#include STATUSES
    default:
        return "CUDNN_UNKNOWN_STATUS";
    }
}

static void get_last_error_string(char *message, size_t size)
{
    if (message)
        (void)snprintf(message, size, "no real %s was found", shim_exports.file);
}

static size_t no_version(void)
{
    return 0;
}

static const struct shim_own_answer own[] = {
    {"cudnnGetErrorString", (shim_function)get_error_string, SHIM_DOES_THE_JOB},
    {"cudnnGetLastErrorString", (shim_function)get_last_error_string, SHIM_DOES_THE_JOB},
    {"cudnnGetVersion|cudnnGetCudartVersion|cudnnGetMaxDeviceVersion", (shim_function)no_version,
     SHIM_FAILS_IN_KIND},
};

const struct shim_answers shim_answers = {NOT_INITIALIZED, NOT_SUPPORTED, own, .own_count = COUNT(own)};

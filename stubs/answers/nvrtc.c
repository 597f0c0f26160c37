// NVRTC has no "not initialised" and no "not supported".
#include "statuses.h"

enum {
    SUCCESS = 0,
    INTERNAL_ERROR = 11
};

#define CODE_PREFIX "NVRTC_ERROR_"

static const char *get_error_string(int code)
{
    switch (code) {
    case SUCCESS:
        return "NVRTC_SUCCESS";
#include "nvrtc_errors.inc"
    default:
        return "NVRTC_ERROR unknown";
    }
}

static const struct shim_own_answer own[] = {
    {"nvrtcGetErrorString", (shim_function)get_error_string, SHIM_DOES_THE_JOB},
};

const struct shim_answers shim_answers = {INTERNAL_ERROR, INTERNAL_ERROR, own, .own_count = COUNT(own)};

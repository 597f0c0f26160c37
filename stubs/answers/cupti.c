#include "statuses.h"

enum {
    SUCCESS = 0,
    INVALID_PARAMETER = 1,
    NOT_INITIALIZED = 15,
    NOT_SUPPORTED = 27
};

#define CODE_PREFIX "CUPTI_ERROR_"

static const char *name_of(int code)
{
    switch (code) {
    case SUCCESS:
        return "CUPTI_SUCCESS";
#include "cupti_errors.inc"
    default:
        return NULL;
    }
}

static int get_result_string(int code, const char **text)
{
    if (text)
        *text = name_of(code) ? name_of(code) : "<unknown>";
    return text && name_of(code) ? SUCCESS : INVALID_PARAMETER;
}

// A null pointer; and to NVTX and OpenMP, a tool that has not attached.
static intptr_t nothing(void)
{
    return 0;
}

static const struct shim_own_answer own[] = {
    {"cuptiGetResultString|cuptiGetErrorMessage", (shim_function)get_result_string, SHIM_DOES_THE_JOB},
    {"InitializeInjectionNvtx*|cuptiOpenMpInitialize*|cuptiActivityGetNvtxExtPayloadEntryTypeInfo",
     (shim_function)nothing, SHIM_FAILS_IN_KIND},
};

const struct shim_answers shim_answers = {NOT_INITIALIZED, NOT_SUPPORTED, own, .own_count = COUNT(own)};

#include "standin/standin.h"

enum {
    SUCCESS = 0,
    DRIVER_NOT_LOADED = 9,
    FUNCTION_NOT_FOUND = 13
};

// No other code can come from here, and every real library has this function.
static const char *error_string(int code)
{
    return code == SUCCESS              ? "Success"
           : code == DRIVER_NOT_LOADED  ? "Driver Not Loaded"
           : code == FUNCTION_NOT_FOUND ? "Function Not Found"
                                        : "Unknown Error";
}

static const struct shim_own_answer own[] = {
    {"nvmlErrorString", (shim_function)error_string, SHIM_DOES_THE_JOB},
};

const struct shim_answers shim_answers = {DRIVER_NOT_LOADED, FUNCTION_NOT_FOUND, own, COUNT(own),
                                          .probes = "*"};

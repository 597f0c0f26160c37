#include "standin/standin.h"

enum {
    NOT_INITIALIZED = 1,
    NOT_SUPPORTED = 4
};

const struct shim_answers shim_answers = {.no_library = NOT_INITIALIZED, .function_missing = NOT_SUPPORTED};

#include "standin/standin.h"

enum {
    INTERNAL_ERROR = 6
};

const struct shim_answers shim_answers = {.no_library = INTERNAL_ERROR, .function_missing = INTERNAL_ERROR};

// cuFFT has no "not initialised". This is its code for a library that failed to initialise.
#include "standin/standin.h"

enum {
    SETUP_FAILED = 7,
    NOT_SUPPORTED = 16
};

const struct shim_answers shim_answers = {.no_library = SETUP_FAILED, .function_missing = NOT_SUPPORTED};

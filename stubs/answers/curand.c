// cuRAND has no "not supported". A function is missing because the library is older than the header.
#include "standin/standin.h"

enum {
    NOT_INITIALIZED = 101,
    VERSION_MISMATCH = 100
};

const struct shim_answers shim_answers = {.no_library = NOT_INITIALIZED,
                                          .function_missing = VERSION_MISMATCH};

#include "standin/standin.h"

enum {
    NO_ENCODE_DEVICE = 1,
    UNIMPLEMENTED = 22
};

const struct shim_answers shim_answers = {
    .no_library = NO_ENCODE_DEVICE, .function_missing = UNIMPLEMENTED, .probes = "*"};

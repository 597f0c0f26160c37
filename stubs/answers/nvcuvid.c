// The video decoder answers with the driver's codes.
#include "standin/standin.h"

enum {
    NO_DEVICE = 100,
    NOT_SUPPORTED = 801
};
enum {
    VIDEO_STATE_ERROR = -1
};

static int get_source_state(void)
{
    return VIDEO_STATE_ERROR;
}

static const struct shim_own_answer own[] = {
    {"cuvidGetVideoSourceState", (shim_function)get_source_state, SHIM_FAILS_IN_KIND},
};

const struct shim_answers shim_answers = {NO_DEVICE, NOT_SUPPORTED, own, COUNT(own), .probes = "*"};

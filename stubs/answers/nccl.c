// NCCL has no "not initialised" and no "not supported". Each function has a twin for profilers, pnccl.
#include "standin/standin.h"

enum {
    SUCCESS = 0,
    SYSTEM_ERROR = 2,
    INVALID_USAGE = 5
};

// No other code can come from here, and every real library has this function.
static const char *get_error_string(int code)
{
    return code == SUCCESS         ? "no error"
           : code == SYSTEM_ERROR  ? "unhandled system error: no real NCCL was found"
           : code == INVALID_USAGE ? "invalid usage"
                                   : "unknown result code";
}

// Nothing was logged, here or by a library that is older than this function.
static const char *get_last_error(void)
{
    return "";
}

struct team {
    int size, rank, stride;
};

static struct team no_team(void)
{
    return (struct team){.rank = -1};
}

static int no_number(void)
{
    return -1;
}

static const struct shim_own_answer own[] = {
    {"*ncclGetErrorString", (shim_function)get_error_string, SHIM_DOES_THE_JOB},
    {"*ncclGetLastError", (shim_function)get_last_error, SHIM_DOES_THE_JOB},
    {"*ncclTeamRankTo*|*ncclLLA2ACalcSlots", (shim_function)no_number, SHIM_FAILS_IN_KIND},
    {"*ncclTeam*", (shim_function)no_team, SHIM_FAILS_IN_KIND},
};

const struct shim_answers shim_answers = {SYSTEM_ERROR, INVALID_USAGE, own, .own_count = COUNT(own)};

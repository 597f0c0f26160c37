// cuBLAS and cuBLASLt. The functions of the legacy cublas.h return their results, and cublasGetError() the
// status. A result that was never computed is no number, and no index.
#include "statuses.h"

#include <math.h>

enum {
    NOT_INITIALIZED = 1,
    NOT_SUPPORTED = 15
};

#define CODE_PREFIX "CUBLAS_STATUS_"

static const char *get_status_name(int status)
{
    switch (status) {
#include "cublas_statuses.inc"
    default:
        return "<unknown>";
    }
}

static const char *get_status_string(int status)
{
    return status == NOT_INITIALIZED ? "the library was not initialized" : get_status_name(status);
}

// No version, and in BLAS no element.
static size_t zero(void)
{
    return 0;
}

static float no_float(void)
{
    return NAN;
}

static double no_double(void)
{
    return NAN;
}

struct float_pair {
    float real, imaginary;
};

static struct float_pair no_float_pair(void)
{
    return (struct float_pair){NAN, NAN};
}

struct double_pair {
    double real, imaginary;
};

static struct double_pair no_double_pair(void)
{
    return (struct double_pair){NAN, NAN};
}

static const struct shim_own_answer own[] = {
    {"cublas*GetStatusName", (shim_function)get_status_name, SHIM_DOES_THE_JOB},
    {"cublas*GetStatusString", (shim_function)get_status_string, SHIM_DOES_THE_JOB},
    {"cublas*GetCudartVersion|cublasLtGetVersion|cublasI[a-z]amax|cublasI[a-z]amin", (shim_function)zero,
     SHIM_FAILS_IN_KIND},
    {"cublasS*asum|cublasS*nrm2|cublasSdot", (shim_function)no_float, SHIM_FAILS_IN_KIND},
    {"cublasD*asum|cublasD*nrm2|cublasDdot", (shim_function)no_double, SHIM_FAILS_IN_KIND},
    {"cublasCdot[a-z]", (shim_function)no_float_pair, SHIM_FAILS_IN_KIND},
    {"cublasZdot[a-z]", (shim_function)no_double_pair, SHIM_FAILS_IN_KIND},
};

const struct shim_answers shim_answers = {NOT_INITIALIZED, NOT_SUPPORTED, own, .own_count = COUNT(own)};

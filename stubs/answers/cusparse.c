// cuSPARSE and cuSPARSELt. A function that returns no status must not be given one: the caller would take it
// for a pointer or a setting.
#include "standin/standin.h"

enum {
    NOT_INITIALIZED = 1,
    NOT_SUPPORTED = 10
};

static const struct status {
    const char *name;
    const char *text;
} statuses[] = {
    {"CUSPARSE_STATUS_SUCCESS", "success"},
    {"CUSPARSE_STATUS_NOT_INITIALIZED", "not initialized: no real library was found"},
    {"CUSPARSE_STATUS_ALLOC_FAILED", "allocation failed"},
    {"CUSPARSE_STATUS_INVALID_VALUE", "invalid value"},
    {"CUSPARSE_STATUS_ARCH_MISMATCH", "architecture mismatch"},
    {"CUSPARSE_STATUS_MAPPING_ERROR", "mapping error"},
    {"CUSPARSE_STATUS_EXECUTION_FAILED", "execution failed"},
    {"CUSPARSE_STATUS_INTERNAL_ERROR", "internal error"},
    {"CUSPARSE_STATUS_MATRIX_TYPE_NOT_SUPPORTED", "matrix type not supported"},
    {"CUSPARSE_STATUS_ZERO_PIVOT", "zero pivot"},
    {"CUSPARSE_STATUS_NOT_SUPPORTED", "not supported"},
    {"CUSPARSE_STATUS_INSUFFICIENT_RESOURCES", "insufficient resources"},
};

static const struct status *status_of(unsigned code)
{
    static const struct status unknown = {"unrecognized error code", "unrecognized error code"};
    return code < COUNT(statuses) ? &statuses[code] : &unknown;
}

static const char *get_error_name(unsigned code)
{
    return status_of(code)->name;
}

static const char *get_error_string(unsigned code)
{
    return status_of(code)->text;
}

// No descriptor can exist without the library, and each setting of a new one is 0.
static int default_setting(void)
{
    return 0;
}

static const struct shim_own_answer own[] = {
    {"cusparse*GetErrorName", (shim_function)get_error_name, SHIM_DOES_THE_JOB},
    {"cusparse*GetErrorString", (shim_function)get_error_string, SHIM_DOES_THE_JOB},
    {"cusparseGetMatDiagType|cusparseGetMatFillMode|cusparseGetMatIndexBase|cusparseGetMatType",
     (shim_function)default_setting, SHIM_FAILS_IN_KIND},
};

const struct shim_answers shim_answers = {NOT_INITIALIZED, NOT_SUPPORTED, own, .own_count = COUNT(own)};

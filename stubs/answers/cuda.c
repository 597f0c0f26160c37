// With no driver, answer as a real one does with no GPU. If everything said "no device", the runtime would
// take that for a driver that is too old.
#include "statuses.h"

#include "base/text.h"

enum {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    NO_DEVICE = 100,
    NOT_FOUND = 500,
    NOT_SUPPORTED = 801
};
enum {
    SYMBOL_FOUND = 0,
    SYMBOL_NOT_FOUND = 1
};
// From this version on, "cuGetProcAddress" means the form that has a fifth argument.
enum {
    SECOND_LOOKUP_FORM = 12000
};

#define CODE_PREFIX "CUDA_ERROR_"

static const char *name_of(int code)
{
    switch (code) {
    case SUCCESS:
        return "CUDA_SUCCESS";
#include "cuda_errors.inc"
    default:
        return NULL;
    }
}

static int give_text(const char *text, const char **result)
{
    if (result)
        *result = text;
    return result && text ? SUCCESS : INVALID_VALUE;
}

static int get_error_name(int code, const char **name)
{
    return give_text(name_of(code), name);
}

// Programs print and match the texts of the codes that a machine with no GPU gives. The rest get their names.
static int get_error_string(int code, const char **text)
{
    return give_text(code == SUCCESS         ? "no error"
                     : code == INVALID_VALUE ? "invalid argument"
                     : code == NO_DEVICE     ? "no CUDA-capable device is detected"
                     : code == NOT_SUPPORTED ? "operation not supported"
                                             : name_of(code),
                     text);
}

static int get_version(int *version)
{
    if (!version)
        return INVALID_VALUE;
    *version = shim_exports.api_level;
    return SUCCESS;
}

// Every revision of a function gives the same answer here, so only the look-up itself has to be told apart.
static int get_address_v2(const char *symbol, const void **address, int version, uint64_t flags, int *status)
{
    (void)flags;
    if (!symbol || !address)
        return INVALID_VALUE;
    if (version >= SECOND_LOOKUP_FORM && shim_equal(symbol, "cuGetProcAddress"))
        symbol = "cuGetProcAddress_v2";
    *address = version <= shim_exports.api_level ? shim_entry_named(symbol) : NULL;
    if (status)
        *status = *address ? SYMBOL_FOUND : SYMBOL_NOT_FOUND;
    return version <= shim_exports.api_level ? SUCCESS : INVALID_VALUE;
}

static int get_address(const char *symbol, const void **address, int version, uint64_t flags)
{
    int result = get_address_v2(symbol, address, version, flags, NULL);
    return result == SUCCESS && !*address ? NOT_FOUND : result;
}

static const struct shim_own_answer own[] = {
    {"cuGetErrorName", (shim_function)get_error_name, SHIM_DOES_THE_JOB},
    {"cuGetErrorString", (shim_function)get_error_string, SHIM_DOES_THE_JOB},
    {"cuDriverGetVersion", (shim_function)get_version, SHIM_ONLY_WHEN_ALONE},
    {"cuGetProcAddress", (shim_function)get_address, SHIM_ONLY_WHEN_ALONE},
    {"cuGetProcAddress_v2", (shim_function)get_address_v2, SHIM_ONLY_WHEN_ALONE},
};

const struct shim_answers shim_answers = {NO_DEVICE, NOT_SUPPORTED, own, COUNT(own), .probes = "*"};

/* A runtime with one GPU, which launches only what was registered with it. */
#include <stdlib.h>

static void *binary;
static int has_kernel;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-*) */
void **__cudaRegisterFatBinary(void)
{
    return &binary;
}

void __cudaRegisterFatBinaryEnd(void **handle)
{
    if (handle != &binary)
        abort();
}

void __cudaRegisterFunction(void **handle)
{
    __cudaRegisterFatBinaryEnd(handle);
    has_kernel = 1;
}

void __cudaUnregisterFatBinary(void **handle)
{
    __cudaRegisterFatBinaryEnd(handle);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-*) */

int cudaGetDeviceCount(int *count)
{
    *count = 1;
    return 0;
}

int cudaLaunchKernel(void)
{
    return !has_kernel;
}

const char *cudaGetErrorString(void)
{
    return "real";
}

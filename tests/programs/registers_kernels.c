/* Calls the runtime as nvcc's code does: before main, at a launch, and at exit. Each argument is a step. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-*) */
void **__cudaRegisterFatBinary(void *binary);
void __cudaRegisterFunction(void **handle);
void __cudaRegisterFatBinaryEnd(void **handle);
void __cudaUnregisterFatBinary(void **handle);
/* NOLINTEND(bugprone-reserved-identifier,cert-*) */
int cudaGetDeviceCount(int *count);
int cudaLaunchKernel(void *function);
const char *cudaGetErrorString(int status);

static void **handle;

static void unregister_kernels(void)
{
    __cudaUnregisterFatBinary(handle);
}

__attribute__((constructor)) static void register_kernels(void)
{
    handle = __cudaRegisterFatBinary(NULL);
    __cudaRegisterFunction(handle);
    __cudaRegisterFatBinaryEnd(handle);
    if (atexit(unregister_kernels) != 0)
        abort();
}

int main(int argc, char **argv)
{
    printf("handle=%s\n", handle ? "some" : "none");
    for (int i = 1; i < argc; i++) {
        int count = -1;
        int status = strcmp(argv[i], "count") == 0 ? cudaGetDeviceCount(&count) : cudaLaunchKernel(NULL);
        printf("%s=%d %d %s\n", argv[i], status, count, cudaGetErrorString(status));
    }
    return 0;
}

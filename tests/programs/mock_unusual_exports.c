/* A driver whose exports need more than an address: one is chosen at load, and two have an old version. */
#pragma GCC diagnostic ignored "-Wunused-function"

int old_version(void)
{
    return 11;
}

int new_version(void)
{
    return 22;
}

__asm__(".symver old_version, cuInit@OLD\n"
        ".symver new_version, cuInit@@NEW\n"
        ".symver old_version, cuCtxSynchronize@OLD");

static int (*choose(void))(void)
{
    return new_version;
}

int cuDeviceGetCount(void) __attribute__((ifunc("choose")));

/* As a tool that shares or meters a GPU does: dlsym answers for the driver's functions with a wrapper. */
#include <dlfcn.h>
#include <string.h>

static int wrapper(void)
{
    return 77;
}

void *dlsym(void *restrict handle, const char *restrict name)
{
    if (strncmp(name, "cu", 2) == 0)
        return (void *)wrapper;
    void *(*real)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    return real(handle, name);
}

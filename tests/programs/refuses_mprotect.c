// Preloaded, it refuses mprotect() to other libraries, as a security policy may. The loader has its own.
#include <errno.h>
#include <stddef.h>

int mprotect(void *address, size_t size, int protection)
{
    (void)address, (void)size, (void)protection;
    errno = EACCES;
    return -1;
}

// Preloaded, it makes the C library claim another version.
#include <gnu/libc-version.h>

#ifndef VERSION
#define VERSION "2.41"
#endif

const char *gnu_get_libc_version(void)
{
    return VERSION;
}

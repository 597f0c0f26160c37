// A file that lies in no directory, on Linux.
#ifndef OS_MEMORY_FILE_H
#define OS_MEMORY_FILE_H

#include <sys/syscall.h>
#include <unistd.h>

// The oldest headers that we build with are from before this call.
#if !defined(SYS_memfd_create) && defined(__aarch64__)
#define SYS_memfd_create 279
#elif !defined(SYS_memfd_create)
#define SYS_memfd_create 319
#endif

enum {
    MEMORY_FILE_CLOSES_ON_EXEC = 1,
    MEMORY_FILE_ALLOWS_SEALING = 2
};

// The descriptor, or -1.
static inline int open_memory_file(const char *name, unsigned flags)
{
    return (int)syscall(SYS_memfd_create, name, flags | MEMORY_FILE_CLOSES_ON_EXEC);
}

#endif

// A library that creates the file MARK when it is loaded, as a dependency or as an auditor.
#include <fcntl.h>
#include <unistd.h>

#ifndef MARK
#define MARK "mark"
#endif

__attribute__((constructor)) static void leave_mark(void)
{
    close(open(MARK, O_CREAT | O_WRONLY, 0600));
}

unsigned la_version(unsigned version)
{
    return version;
}

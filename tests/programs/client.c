/* An application. It imports FUNCTIONS, given as X(first) X(second), and each argument is a step:
 *
 *   open:LIBRARY   dlopen; later calls go through this handle
 *   open-deep:LIBRARY, the same with RTLD_DEEPBIND, on Linux
 *   close          dlclose
 *   set:NAME=TEXT  putenv
 *   cd:DIRECTORY   chdir
 *   dll-directory:DIRECTORY, on Windows
 *   loaded         print every loaded file
 *   environment    print every variable
 *   FUNCTION       call it, and print its status and the file that answered
 */
#include "loaded.h"
#include "portable.h"

#include <string.h>
#include <unistd.h>

#ifndef FUNCTIONS
#define FUNCTIONS
#endif

typedef int function_type(char *where);

#define X(name) function_type name;
FUNCTIONS
#undef X

static void *handle;

static void *checked(void *pointer)
{
    if (!pointer) {
        fprintf(stderr, "client: %s\n", dlerror());
        exit(EXIT_FAILURE);
    }
    return pointer;
}

static int call(const char *wanted, char *where)
{
#define X(name)                                                                                              \
    if (!handle && strcmp(wanted, #name) == 0)                                                               \
        return name(where);
    FUNCTIONS
    return ((function_type *)checked(dlsym(handle, wanted)))(where);
}

static void take_step(char *step)
{
    if (strncmp(step, "open:", strlen("open:")) == 0) {
        handle = checked(dlopen(step + strlen("open:"), RTLD_NOW));
    } else if (strcmp(step, "close") == 0 && handle) {
        dlclose(handle);
        handle = NULL;
    } else if (strncmp(step, "set:", strlen("set:")) == 0) {
        putenv(step + strlen("set:"));
    } else if (strncmp(step, "cd:", strlen("cd:")) == 0) {
        if (chdir(step + strlen("cd:")) != 0)
            abort();
#ifndef _WIN32
    } else if (strncmp(step, "open-deep:", strlen("open-deep:")) == 0) {
        handle = checked(dlopen(step + strlen("open-deep:"), RTLD_NOW | RTLD_DEEPBIND));
#else
    } else if (strncmp(step, "dll-directory:", strlen("dll-directory:")) == 0) {
        SetDllDirectoryA(step + strlen("dll-directory:"));
#endif
    } else if (strcmp(step, "loaded") == 0) {
        print_loaded();
    } else if (strcmp(step, "environment") == 0) {
        for (char **variable = environ; *variable; variable++)
            printf("variable=%s\n", *variable);
    } else {
        char where[PATH_MAX] = "";
        int status = call(step, where);
        printf("%s=%d\nfrom=%s\n", step, status, where);
    }
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IONBF, 0);
    for (int i = 1; i < argc; i++)
        take_step(argv[i]);
    return 0;
}

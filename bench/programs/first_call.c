/*
 * Times a first call, and each load of a library within it. Subtracting in one process keeps the
 * spread of a long load out of a figure that is a fraction of a millisecond. With an argument, it marks
 * the same spans in a trace of its system calls.
 */
#include "calls.h"

#include <limits.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_LOADS = 8
};

static struct {
    char path[PATH_MAX];
    double milliseconds;
} loads[MAX_LOADS];
static int load_count, is_traced;
static void *(*system_dlopen)(const char *, int);

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e3 + (double)time.tv_nsec / 1e6;
}

static void mark(const char *name)
{
    if (is_traced)
        (void)!access(name, F_OK);
}

/* Probes and failed loads are not recorded, so they count as search. */
void *dlopen(const char *file, int mode)
{
    static int depth;
    if (!depth++)
        mark("search ends");
    double start = now();
    void *handle = system_dlopen(file, mode);
    double elapsed = now() - start;
    if (!--depth)
        mark("search starts");
    if (!depth && handle && file && !(mode & RTLD_NOLOAD) && load_count < MAX_LOADS) {
        memcpy(loads[load_count].path, file, strnlen(file, PATH_MAX - 1));
        loads[load_count++].milliseconds = elapsed;
    }
    return handle;
}

int main(int argc, char **argv)
{
    (void)argv;
    is_traced = argc > 1;
    /* This program's own first use of a function or a page is no part of the search. */
    *(void **)&system_dlopen = dlsym(RTLD_NEXT, "dlopen");
    memset(loads, 0, sizeof loads);
    now();
    mark("search starts");
    double start = now();
    int answer = CALL();
    double elapsed = now() - start;
    mark("search ends");
    printf("first_call=%f\n", elapsed);
    for (int i = 0; i < load_count; i++)
        printf("%s=%f\n", loads[i].path, loads[i].milliseconds);
    print_provider();
    return answer < 0;
}

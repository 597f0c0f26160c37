// Opens DIRECTORY/lib0.so and COUNT - 1 more, and then the last again and again. Prints the processor's time.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    REPEATS = 2000
};

static long long now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

int main(int count, char **arguments)
{
    char path[4096] = "";
    long long start = now();
    for (long i = 0; count == 3 && i < strtol(arguments[2], NULL, 10); i++)
        if (snprintf(path, sizeof path, "%s/lib%ld.so", arguments[1], i) < 0 || !dlopen(path, RTLD_NOW))
            return 1;
    long long middle = now();
    for (int i = 0; i < REPEATS; i++)
        if (!dlopen(path, RTLD_NOW))
            return 1;
    printf("all=%lld\nagain=%lld\n", middle - start, (now() - middle) / REPEATS);
    return 0;
}

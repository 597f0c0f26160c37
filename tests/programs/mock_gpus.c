/* A mock driver with GPUs, which heeds CUDA_VISIBLE_DEVICES as far as one number goes.
 *
 * GPUS         their architectures, such as 90,80
 * API_VERSION  what cuDriverGetVersion answers
 * STATUS       what cuInit answers where a GPU is visible
 * TRACE        a file that cuInit creates
 */
#include "portable.h"

#include <stdio.h>
#include <stdlib.h>

#ifndef GPUS
#define GPUS 90
#endif
#ifndef API_VERSION
#define API_VERSION 13000
#endif
#ifndef STATUS
#define STATUS 0
#endif

enum {
    NO_DEVICE = 100,
    CAPABILITY_MAJOR = 75
};

static const int gpus[] = {GPUS};
static int first, count = (int)(sizeof gpus / sizeof *gpus);

int cuInit(char *where)
{
    if (where)
        file_of(gpus, where);
#ifdef TRACE
    (void)fclose(fopen(TRACE, "w"));
#endif
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (!visible)
        return STATUS;
    char *end;
    first = (int)strtol(visible, &end, 10);
    count = end != visible && first >= 0 && first < (int)(sizeof gpus / sizeof *gpus);
    return count ? STATUS : NO_DEVICE;
}

int cuDriverGetVersion(int *version)
{
    *version = API_VERSION;
    return 0;
}

int cuDeviceGetCount(int *visible)
{
    *visible = count;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    (void)snprintf(name, (size_t)size, "Mock %d", gpus[first + device]);
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == CAPABILITY_MAJOR ? gpus[first + device] / 10 : gpus[first + device] % 10;
    return 0;
}

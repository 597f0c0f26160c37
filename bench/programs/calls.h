/* The calls that benchmarks make. -DCALL=NAME picks one; each works with no GPU. */
#ifndef BENCH_CALLS_H
#define BENCH_CALLS_H

#include <dlfcn.h>
#include <stdio.h>

int cuDriverGetVersion(int *version);
int nvJitLinkVersion(unsigned *major, unsigned *minor);
int cusparseGetProperty(int property, int *value);
int cublasGetProperty(int property, int *value);
int cudaRuntimeGetVersion(int *version);
int nvtxRangePushA(const char *message);
int nvtxRangePop(void);
void nvtxMarkA(const char *message);

static inline int driver_version(void)
{
    int version = 0;
    return cuDriverGetVersion(&version) ? -1 : version;
}

static inline int nvjitlink_version(void)
{
    unsigned major = 0;
    unsigned minor = 0;
    return nvJitLinkVersion(&major, &minor) ? -1 : (int)minor;
}

static inline int cusparse_version(void)
{
    int major = 0;
    return cusparseGetProperty(0, &major) ? -1 : major;
}

static inline int cublas_version(void)
{
    int major = 0;
    return cublasGetProperty(0, &major) ? -1 : major;
}

static inline int runtime_version(void)
{
    int version = 0;
    return cudaRuntimeGetVersion(&version) ? -1 : version;
}

static inline int nvtx_range(void)
{
    nvtxRangePushA("range");
    return nvtxRangePop();
}

static inline int nvtx_mark(void)
{
    nvtxMarkA("mark");
    return 0;
}

#ifndef CALL
#define CALL driver_version
#endif

/* A program links one of the libraries, so the first name that resolves tells which file it got. */
static inline void print_provider(void)
{
    static const char *const names[] = {"cuInit",    "cusparseCreate",  "nvJitLinkVersion",
                                        "nvtxMarkA", "cublasCreate_v2", "cudaMalloc"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        Dl_info info;
        if (dladdr(dlsym(RTLD_DEFAULT, names[i]), &info)) {
            printf("provider=%s\n", info.dli_fname);
            return;
        }
    }
}

#endif

// A little work for each library, with the runtime as a shared library too. With no GPU it works on the CPU.
#include "common.cuh"

#include <cublas_v2.h>
#include <cufft.h>
#include <cupti.h>
#include <curand.h>
#include <cusolverDn.h>
#include <nvml.h>
#include <nvrtc.h>

extern "C" size_t cublasLtGetVersion();

__device__ float offset = 1;
__managed__ int launches;

__global__ void fill(float *values)
{
    values[threadIdx.x] = 3 * threadIdx.x + offset;
    if (!threadIdx.x)
        launches++;
}

static void show(const char *name, const float *values, size_t count)
{
    std::vector<float> copy(count);
    CHECK(cudaMemcpy(copy.data(), values, count * sizeof(float), cudaMemcpyDeviceToHost));
    std::printf("%s=", name);
    for (float value : copy)
        std::printf("%a ", value);
    std::printf("\n");
}

static void count_call(void *count, CUpti_CallbackDomain, CUpti_CallbackId, const void *)
{
    ++*static_cast<int *>(count);
}

static void compute(float *x, float *y)
{
    const float one = 1, zero = 0;
    cublasHandle_t blas;
    CHECK(cublasCreate(&blas));
    CHECK(cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_T, 8, 8, 8, &one, x, 8, x, 8, &zero, y, 8));
    show("cublas", y, 64);
    std::printf("cublasLt=%zu\n", cublasLtGetVersion());

    cufftHandle plan;
    CHECK(cufftPlan1d(&plan, 32, CUFFT_R2C, 1));
    CHECK(cufftExecR2C(plan, x, reinterpret_cast<cufftComplex *>(y)));
    show("cufft", y, 34);

    curandGenerator_t generator;
    CHECK(curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT));
    CHECK(curandGenerateUniform(generator, y, 64));
    show("curand", y, 64);

    cusolverDnHandle_t solver;
    CHECK(cusolverDnCreate(&solver));
    int size;
    CHECK(cusolverDnSgetrf_bufferSize(solver, 8, 8, y, 8, &size));
    float *work;
    CHECK(cudaMalloc(&work, size * sizeof(float)));
    CHECK(cusolverDnSgetrf(solver, 8, 8, y, 8, work, nullptr, reinterpret_cast<int *>(x)));
    show("cusolver", y, 64);
}

static void ask_the_tools()
{
    nvrtcProgram program;
    size_t size;
    CHECK(nvrtcCreateProgram(&program, "__global__ void kernel() {}", "kernel.cu", 0, nullptr, nullptr));
    CHECK(nvrtcCompileProgram(program, 0, nullptr));
    CHECK(nvrtcGetPTXSize(program, &size));
    std::printf("nvrtc=%zu\n", size);

    nvmlDevice_t device;
    char name[NVML_DEVICE_NAME_V2_BUFFER_SIZE];
    CHECK(nvmlInit());
    CHECK(nvmlDeviceGetHandleByIndex(0, &device));
    CHECK(nvmlDeviceGetName(device, name, sizeof name));
    std::printf("nvml=%s\n", name);

    CUpti_SubscriberHandle subscriber;
    int calls = 0;
    CHECK(cuptiSubscribe(&subscriber, count_call, &calls));
    CHECK(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API));
    CHECK(cudaDeviceSynchronize());
    CHECK(cuptiUnsubscribe(subscriber));
    std::printf("cupti=%d\n", calls);
}

int main()
{
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess) {
        std::printf("device=CPU\n");
        return 0;
    }
    std::printf("device=GPU\n");
    float *x, *y;
    CHECK(cudaMalloc(&x, SIZE * sizeof(float)));
    CHECK(cudaMalloc(&y, SIZE * sizeof(float)));
    fill<<<1, SIZE>>>(x);
    std::vector<float> values(SIZE);
    CHECK(cudaMemcpy(values.data(), x, SIZE * sizeof(float), cudaMemcpyDeviceToHost));
    print_result(values);
    std::printf("launches=%d\n", launches);
    compute(x, y);
    ask_the_tools();
}

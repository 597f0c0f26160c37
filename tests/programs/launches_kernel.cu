// Launches one kernel, and prints CUDA's status and what the kernel wrote.
#include <cstdio>

extern "C" __global__ void mark(int *value)
{
    *value = 42;
}

int main()
{
    int *value = nullptr;
    cudaError_t status = cudaMallocManaged(&value, sizeof *value);
    if (!status) {
        mark<<<1, 1>>>(value);
        status = cudaGetLastError();
    }
    status = status ? status : cudaDeviceSynchronize();
    printf("status=%d\nvalue=%d\n", status, status ? 0 : *value);
}

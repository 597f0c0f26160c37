/* What nvcc would write around GPU code, for a toolkit of which only NVRTC is to be had.
 *
 * CODE  the file of GPU code, with the kernel `mark(int *)`
 */
#include <stddef.h>
#include <stdio.h>

#ifndef CODE
#define CODE "kernel.fatbin"
#endif

__asm__(".pushsection .nv_fatbin,\"a\"\n.balign 8\ncode: .incbin \"" CODE "\"\n.popsection");
extern const char code[];

struct extent {
    unsigned x, y, z;
};

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): cudart's names
void **__cudaRegisterFatBinary(const void *wrapper);
void __cudaRegisterFatBinaryEnd(void **module);
void __cudaRegisterFunction(void **module, const void *key, const char *symbol, const char *name, int limit,
                            void *thread, void *block, void *block_size, void *grid_size, int *warp_size);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
int cudaMallocManaged(int **memory, size_t size, unsigned flags);
int cudaLaunchKernel(const void *key, struct extent grid, struct extent block, void **arguments,
                     size_t shared, void *stream);
int cudaDeviceSynchronize(void);

int main(void)
{
    static const struct {
        int magic, version;
        const void *code, *unused;
    } wrapper = {0x466243b1, 1, code, NULL};
    static const char key;
    const struct extent one = {1, 1, 1};
    void **module = __cudaRegisterFatBinary(&wrapper);
    __cudaRegisterFunction(module, &key, "mark", "mark", -1, NULL, NULL, NULL, NULL, NULL);
    __cudaRegisterFatBinaryEnd(module);
    int *value = NULL;
    int status = cudaMallocManaged(&value, sizeof *value, 1);
    status = status ? status : cudaLaunchKernel(&key, one, one, (void *[]){&value}, 0, NULL);
    status = status ? status : cudaDeviceSynchronize();
    printf("status=%d\nvalue=%d\n", status, status ? 0 : *value);
    return 0;
}

// The little that the finder asks about a file's GPU code. kernels.h reads all of it.
#ifndef SHIM_GPU_CODE_H
#define SHIM_GPU_CODE_H

#include "object/file.h"

enum shim_compiler_era {
    SHIM_ERA_UNKNOWN,
    SHIM_UP_TO_CUDA_12,
    SHIM_FROM_CUDA_13
};

// What the first container of an ELF file says of the compiler that made it.
struct shim_compiler {
    enum shim_compiler_era era;
    unsigned ptx_major; // of its newest PTX; 0 if it has none
};

bool shim_has_gpu_code(struct shim_arena *arena, const char *path);
// It reads the entries' headers only.
struct shim_compiler shim_compiler_of(struct shim_arena *arena, const char *path);

static inline enum shim_compiler_era shim_compiler_era_of(struct shim_arena *arena, const char *path)
{
    return shim_compiler_of(arena, path).era;
}

#endif

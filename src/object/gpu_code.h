// The little that the finder asks about a file's GPU code. kernels.h reads all of it.
#ifndef SHIM_GPU_CODE_H
#define SHIM_GPU_CODE_H

#include "object/file.h"

enum shim_compiler_era {
    SHIM_ERA_UNKNOWN,
    SHIM_UP_TO_CUDA_12,
    SHIM_FROM_CUDA_13
};

bool shim_has_gpu_code(struct shim_arena *arena, const char *path);
// Which compiler made the first container of an ELF file. It reads the entries' headers only.
enum shim_compiler_era shim_compiler_era_of(struct shim_arena *arena, const char *path);

#endif

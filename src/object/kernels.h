// Which GPUs a file has kernels for, read from the headers of its GPU code.
#ifndef OBJECT_KERNELS_H
#define OBJECT_KERNELS_H

#include "object/file.h"

// One build of some kernels.
struct gpu_target {
    unsigned architecture; // 90 for sm_90
    char suffix;           // 'a', 'f' or 0
    unsigned ptx_version;  // 804 for PTX 8.4; 0 for machine code
    bool is_zstd;          // as --compress-mode packs it
};
SHIM_LIST(gpu_targets, const struct gpu_target);

// The driver takes the kernels of a source file as a whole. These are all that have one set of targets.
struct gpu_part {
    struct gpu_targets targets;
    size_t count;
    bool is_empty;    // they have no kernels, as what nvcc adds when it links
    bool has_unknown; // a kind of code that we do not know
};
SHIM_LIST(gpu_parts, struct gpu_part);

struct kernels {
    struct gpu_parts parts;
    const char *obstacle; // why the code cannot be read, as a clause; then there are no parts
    bool has_cuda_13_format;
};

// Has neither parts nor an obstacle if the file has no GPU code, or is neither ELF nor PE.
struct kernels read_kernels(struct shim_arena *arena, const char *path);
// All of them, with machine code first and each in ascending order.
struct gpu_targets targets_of(struct shim_arena *arena, const struct kernels *kernels);
// "sm_90a" or "compute_90".
const char *target_name(struct shim_arena *arena, const struct gpu_target *target);

#endif

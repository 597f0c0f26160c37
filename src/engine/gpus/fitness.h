// Whether a file's kernels run on a GPU, by NVIDIA's rules of compatibility.
#ifndef ENGINE_FITNESS_H
#define ENGINE_FITNESS_H

#include "engine/prediction.h"
#include "object/kernels.h"

// A file with GPU code that some process would load.
struct gpu_file {
    const struct loaded *object;
    struct kernels kernels;
    unsigned cuda_major; // the least that it can have been built with; 0 if nothing tells
    bool is_required;    // the process cannot do without it
};
SHIM_LIST(gpu_files, struct gpu_file);

struct gpu_files gpu_files_in(struct engine *engine, const struct predictions *predictions);

// From best to worst.
enum fate {
    FATE_HAS_NO_KERNELS,
    FATE_RUNS,
    FATE_COMPILED_FIRST,
    FATE_UNKNOWN,
    FATE_NOT_UNPACKED,
    FATE_PTX_TOO_NEW,
    FATE_NO_IMAGE,
    FATE_RUNTIME_TOO_NEW
};

struct fitness {
    enum fate fate;
    unsigned level;   // that the driver must have, for the PTX or the runtime
    bool is_in_doubt; // it runs, but much of it is for other GPUs alone
};

// The level that a driver must have, to unpack and to compile that build.
unsigned level_for(const struct gpu_target *target);
// `architecture` is 0 to ask about the driver alone, and `level` is 0 for a driver that is new enough.
struct fitness fitness_of(struct shim_arena *arena, const struct gpu_file *file, unsigned architecture,
                          unsigned level);

#endif

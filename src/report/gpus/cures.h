// The problems about GPU code that cannot run, with their cures.
#ifndef REPORT_GPUS_CURES_H
#define REPORT_GPUS_CURES_H

#include "engine/gpus/fitness.h"
#include "report/checks.h"

// Files that fail for one reason, on one GPU.
struct kernel_failure {
    unsigned architecture; // 0 if it is the driver alone that is too old
    struct fitness fitness;
    struct gpu_files files; // may be none, where a dependency tells
    const char *needed_by;
};
SHIM_LIST(kernel_failures, struct kernel_failure);

void report_failure_of_kernels(const struct examination *examination, const struct kernel_failure *failure);
void report_dropped_gpu(const struct examination *examination, unsigned architecture, unsigned cuda_major,
                        const char *needed_by);
struct shim_strings architecture_names(struct shim_arena *arena, const struct gpu_file *file);

#endif

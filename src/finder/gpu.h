// Whether programs on this machine will choose a GPU, told without starting the driver.
#ifndef SHIM_GPU_H
#define SHIM_GPU_H

#include "finder/search.h"

// The kernel serves one, the process can have a fit driver, and CUDA_VISIBLE_DEVICES does not turn it off.
bool shim_has_gpu(struct shim_machine *machine, const struct shim_process *process);
// The warning for a machine that has one, about libraries of which it has no real copy.
const char *shim_stood_in_warning(struct shim_arena *arena, const struct shim_texts *files);

#endif

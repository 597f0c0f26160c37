// Whether programs on this machine will choose a GPU, told without starting the driver.
#ifndef SHIM_GPU_H
#define SHIM_GPU_H

#include "finder/search.h"

// The kernel serves one, the process can have a fit driver, and CUDA_VISIBLE_DEVICES does not turn it off.
bool shim_has_gpu(struct shim_machine *machine, const struct shim_process *process);
// The name of a file that the command puts beside the stand-in of that name, if the program would not have
// started without it. Where a GPU works, a call that needs the real library then ends the process.
const char *shim_required_marker(struct shim_arena *arena, const char *stand_in);

#endif

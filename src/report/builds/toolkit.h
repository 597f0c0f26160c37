// What is said of a toolkit, whether a build folder or a libtorch is being examined.
#ifndef REPORT_TOOLKIT_H
#define REPORT_TOOLKIT_H

#include "inputs/toolkit.h"
#include "report/report.h"

// "NVCC  (CUDA 12.4)"
const char *describe_toolkit(struct shim_arena *arena, const struct toolkit *toolkit);
// What follows cuda= in Visual Studio's -T option. DIR, for the user to fill in, if nothing better is known.
const char *as_toolset(struct shim_arena *arena, struct toolkit toolkit);
// Each lacks its fix, which depends on what is being examined.
struct problem nvtoolsext_problem(struct shim_arena *arena, const char *libtorch,
                                  const struct toolkit *toolkit);
// Its kind is NULL if the two agree, or may.
struct problem torch_toolkit_problem(struct shim_arena *arena, const char *libtorch,
                                     const struct toolkit *toolkit);

#endif

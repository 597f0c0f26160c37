// The one driver that a process should get.
#ifndef ENGINE_DRIVER_H
#define ENGINE_DRIVER_H

#include "engine/engine.h"
#include "engine/probe.h"

#define DRIVER_LINK_NAME "libcuda.so"

struct shim_name driver_name(const struct engine *engine);
// The finder's choice for any library; for the driver, after suspects were tried in a child process.
struct shim_outcome find_real(struct engine *engine, const struct shim_request *request);
// Every copy, in the finder's order, with the drivers that fail marked as such.
struct shim_candidates find_all(struct engine *engine, const struct shim_request *request);
// The driver that the file is, or leads to as a stand-in, if that looks fit and has failed in a child
// process; or NULL.
const struct shim_candidate *failed_driver(struct engine *engine, const struct shim_request *request,
                                           const struct shim_candidate *gets);

// LD_LIBRARY_PATH or CONDA_PREFIX may well lead into the input.
bool came_with_input(struct engine *engine, const struct shim_candidate *driver);

// False for one that only the program's own run path or surroundings lead to. To try that would be to run the
// input.
bool is_machines_driver(struct engine *engine, const struct shim_candidate *driver);
// Starts it at the first call, and gives the same answer after that.
const struct probe *try_driver(struct engine *engine, const struct shim_candidate *driver);

#endif

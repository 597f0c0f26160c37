// A forward-compatibility driver is a newer libcuda for an older kernel module. It works on data-centre GPUs
// only, so it is chosen only for a program that needs it, and after it has been tried.
#ifndef ENGINE_FORWARD_H
#define ENGINE_FORWARD_H

#include "engine/prediction.h"

// Those that are newer than the driver which the process would get. It reads no GPU code, and starts nothing.
struct shim_candidates newer_drivers(struct engine *engine, const struct prediction *prediction);
// One that works here, and that runs what the usual driver cannot; or NULL.
const struct shim_candidate *driver_needed_by(struct engine *engine, const struct predictions *predictions);

#endif

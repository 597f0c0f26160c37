// Drivers of which only starting them tells whether they work. That is left to the command.
#ifndef RESOLVE_DRIVERS_H
#define RESOLVE_DRIVERS_H

#include "finder/verdict.h"

// Whether a driver that looks fit is of another release than the kernel module.
bool is_doubtful_driver(struct shim_machine *machine, const struct shim_candidate *driver);

// The installed ones that are newer than the kernel module, and made to run on an older one.
struct shim_candidates forward_compatible_drivers(struct shim_machine *machine,
                                                  const struct shim_process *process);

#endif

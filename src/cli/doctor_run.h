#ifndef CLI_DOCTOR_RUN_H
#define CLI_DOCTOR_RUN_H

#include "report/checks.h"

// `doctor --run`: watches a real start, and explains what its processes met.
void examine_command(struct report *report, const struct shim_strings *words,
                     const struct target_machine *target);

#endif

// What doctor and explain share.
#ifndef CLI_EXAMINING_H
#define CLI_EXAMINING_H

#include "report/checks.h"

// The machine alone, if there is no path.
void examine_path(struct report *report, const char *path, const struct target_machine *target);
// The machine, and then the active environment.
void examine_machine(struct report *report, const struct target_machine *target);
bool wants_colour(void);

#endif

// A parent may start its children where the follower cannot see it.
#ifndef INPUTS_NAMED_PROGRAMS_H
#define INPUTS_NAMED_PROGRAMS_H

#include "inputs/workload.h"
#include "resolve/following.h"

// As add_command(). For such a parent it adds the programs that its arguments name, or its text if it is a
// batch file, since they will inherit its fix.
void add_start(struct workload *workload, const char *file, const struct shim_strings *argv,
               const struct shim_look *look);

#endif

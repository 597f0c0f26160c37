// The script that a bundle puts beside a program. apply/templates/launcher.sh is its start.
#ifndef INPUTS_LAUNCHER_H
#define INPUTS_LAUNCHER_H

#include "inputs/workload.h"

// The paths are absolute.
struct launcher {
    const char *path;
    const char *program;
    const char *bundle; // the directory of the command that it runs
    bool is_outdated;   // an earlier release wrote it, and it runs no command
    const char *damage; // why it cannot be started; NULL if it can
};

const char *launcher_path(struct shim_arena *arena, const char *program);

// NULL if the file is no launcher.
const struct launcher *read_launcher(struct shim_arena *arena, const char *path);

// The line that follows the template.
const char *launcher_call(struct shim_arena *arena, const struct launcher *launcher);

// Has the process be started by it, unless it is NULL.
void start_by_launcher(struct workload *workload, struct process *process, const struct launcher *launcher);

#endif

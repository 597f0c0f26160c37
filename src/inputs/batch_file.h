// The programs that a .bat or .cmd file starts, told from its text.
#ifndef INPUTS_BATCH_FILE_H
#define INPUTS_BATCH_FILE_H

#include "inputs/workload.h"

bool is_batch_file(struct shim_arena *arena, const char *path);
// Adds a process group for each, with the directory and the PATH that the file gives it. Returns whether it
// found any.
bool add_batch_file(struct workload *workload, const char *path);

#endif

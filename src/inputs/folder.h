// A folder is every program, library and plug-in under it.
#ifndef INPUTS_FOLDER_H
#define INPUTS_FOLDER_H

#include "inputs/tree.h"

// Adds a process group for each program, with the plug-ins that it may open. Returns the main program, or
// NULL.
const char *add_folder(struct workload *workload, const char *directory);
// The same for what a Python's prefix has besides its packages: in `bin`, `lib` and their kin, or everywhere.
void add_prefix(struct workload *workload, const char *prefix, bool everywhere);

// The programs at the top of a folder and in its `bin`, which are those that people start.
struct shim_strings main_files(struct shim_arena *arena, const char *directory);
// Whether one program of the tree may be started by another, or by a script at its top or in `bin`.
bool has_several_programs(struct shim_arena *arena, const char *root, const struct workload *workload);
struct shim_strings main_programs(struct shim_arena *arena, const char *directory);
bool is_main_program(struct shim_arena *arena, const char *program, const char *root);

#endif

// What really runs when a file is started.
#ifndef INPUTS_SCRIPT_H
#define INPUTS_SCRIPT_H

#include "base/list.h"

// Whether the file starts like a program or a library, whole or not.
bool is_binary(struct shim_arena *arena, const char *path);
bool is_script(struct shim_arena *arena, const char *path);
// The kernel takes the carriage return for a part of the "#!" line, and the script does not start.
bool has_windows_line_ends(struct shim_arena *arena, const char *path);
// What the kernel starts to run this script or program.
const char *interpreter_of(struct shim_arena *arena, const char *path);
// Follows "#!" lines, and puts each script and its options before the arguments, as the kernel would.
// NULL if `env` would not find the interpreter.
const char *behind_scripts(struct shim_arena *arena, const char *path, struct shim_strings *arguments);

#endif

// The signs that Python code will open one of NVIDIA's libraries by name.
#ifndef INPUTS_OPENED_NAMES_H
#define INPUTS_OPENED_NAMES_H

#include "finder/process.h"
#include "inputs/workload.h"
#include "resolve/probes.h"

// The name stands in the text, which may be NULL.
void add_names_in_text(struct shim_arena *arena, struct process *process, const char *text);
// The name stands in a module that calls dlopen.
void add_names_in_module(struct shim_arena *arena, struct process *process, const struct shim_module *module,
                         bool of_any_size);
// Guesses at the names that stand in no text.
void add_names_of_xla(struct shim_arena *arena, struct process *process, const struct shim_module *module);
// It is in a wheel that none of the modules depends on or has a run path to, so it is there to be opened.
// Returns whether there is any.
bool add_unnamed_wheels(struct shim_arena *arena, struct process *process,
                        const struct shim_modules *modules);
// The modules depend on it, and their package opens the file in the wheel first.
void add_needed_wheels(struct shim_arena *arena, struct process *process, const struct shim_modules *modules);

#endif

#ifndef FOLLOWER_PYTHON_H
#define FOLLOWER_PYTHON_H

#include "finder/process.h"

// The directories of packages of this process, which is a Python. They are told from files, since a dlopen
// may come from a thread that cannot ask the interpreter. So a directory that a script adds counts only once
// a module is loaded from it.
struct shim_strings python_sites(struct shim_arena *arena, const struct shim_process *process);

#endif

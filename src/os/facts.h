// What the system has said about each path, so that one look at the machine asks only once.
#ifndef SHIM_FACTS_H
#define SHIM_FACTS_H

#include "os/os.h"

// From now on, shim_os_stat() and shim_os_real_path() give their first answers again, in this arena and its
// scratch arenas. Stop before any file is written.
void shim_remember_facts(struct shim_arena *arena);
void shim_forget_facts(struct shim_arena *arena);

// Each system has these, which always ask.
struct shim_file_info shim_os_ask_for_info(struct shim_arena *arena, const char *path);
const char *shim_os_ask_for_real_path(struct shim_arena *arena, const char *path);

#endif

// One call of dlopen that has to do with CUDA, for the follower's own files.
#ifndef FOLLOWER_OPENING_H
#define FOLLOWER_OPENING_H

#include "finder/closure.h"
#include "finder/search.h"
#include "follower/follower.h"

// What was settled for one name.
struct choice {
    const char *name;
    size_t symbol_count; // that were asked of it then
    const char *file;    // NULL if the loader is left to itself
    bool is_global;      // it must get ahead of a loaded copy, or serve code that is not linked to it
    bool is_unlinked;
};
SHIM_LIST(choices, struct choice);

struct opening {
    struct shim_arena *arena;
    struct shim_machine machine;
    struct shim_process process;
    const struct shim_module *caller; // may be NULL
    const char *name;
    int mode;

    struct shim_closure closure;
    const struct shim_step *root; // may be NULL
    struct choices choices;
    struct shim_texts failed_files;
    const char *missed; // one of NVIDIA's libraries that it needs, and that is nowhere; may be NULL
};

typedef void *dlopen_function(const char *name, int mode);

// What the program would have called.
dlopen_function *find_dlopen(void);
void *next_dlopen(const char *name, int mode);

// Returns the call's number in the recording.
const char *record_call(struct shim_arena *arena, const char *name, int mode, const void *caller);
// The second is to be jumped to in dlopen's place, if the first allows. It records the call and its result.
bool can_watch(const void *caller);
void *watched_dlopen(const char *name, int mode);

// Sets the choices, and leaves the closure as it is with them.
void choose_libraries(struct opening *opening);
// Loads what was chosen. Returns the name to give to dlopen, or NULL if a file has failed and was noted as
// such.
const char *supply_libraries(struct opening *opening);
bool was_supplied(const char *path);
// Has a loaded library answer to another name too.
void give_name(struct shim_arena *arena, const char *name, const char *path);

// In a Python process, adds the directories of packages to what the finder searches.
void add_python_sites(struct opening *opening);
// A process gets one copy of a library, so the command is asked which suits the packages that may yet be
// imported. NULL if it has no opinion.
const char *copy_for_all_packages(struct opening *opening, const char *name);

// Whether a name that the loader misses may be only one of several that the caller tries.
bool may_be_probe(struct opening *opening, const struct shim_name *name);

#endif

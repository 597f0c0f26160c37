// What the follower and the command must agree on: which programs can be followed, and how they are told.
#ifndef SHIM_FOLLOWING_H
#define SHIM_FOLLOWING_H

#include "finder/machine.h"

#define SHIM_FOLLOWER_FILE "libcudashim-follow.so"
// Holds the letters below, and after a ':' the path of the log. The follower takes it out again.
#define SHIM_FOLLOW_VARIABLE "CUDASHIM_FOLLOW"
#define SHIM_GPU_OPTIONAL "g"
#define SHIM_ONLY_WATCHES "w"
#define SHIM_HAS_ADDED_ASAN_OPTION "a"
#define SHIM_ASAN_OPTION "verify_asan_link_order=0"

// `cudashim OPTION LETTERS FILE ARG0 ARG...` prints the variables to set for that start, each followed by a
// zero byte, and then one more. The loader's variables come to it under the prefix, so that they do not act
// on it.
#define SHIM_ASK_OPTION "--fix-for-follower"
#define SHIM_HELD_PREFIX "CUDASHIM_HELD_"
// With this letter it prints NAME=FILE instead, for the real libraries that a Python's packages should share.
#define SHIM_WANTS_COPIES "c"

// A record of the log is texts that each end in a zero byte: its letter, the count of its fields, and those.
enum shim_record {
    SHIM_RECORD_START = 'S',      // program, directory, variables...
    SHIM_RECORD_UNFOLLOWED = 'U', // the same, for one that the follower cannot enter
    SHIM_RECORD_PROCESS = 'P',    // its number, then the same
    SHIM_RECORD_EXIT = 'E',       // its number, and its status
    SHIM_RECORD_OPENING =
        'O' // the process's number, name, caller, the file that it leads to or "", "g" if global
};

// Of a file that is about to be started.
struct shim_look {
    const char *program; // that the kernel loads for it; NULL if there is none, or it is not ELF
    bool is_plain_text;  // with no "#!" line
    bool can_load_follower;
    bool hides_children; // it starts them past the follower, or on another machine
    bool has_sanitizer;  // AddressSanitizer's, which wants to be loaded first
    bool has_cuda;       // in its dependencies, or in theirs
};

// Whether it is installed in a Python's prefix as a library in its own right, such as libxgboost.so, and does
// not sound like a GPU plug-in. Python code that opens one cannot do without it.
bool shim_is_core_library(struct shim_arena *arena, const char *path, const char *prefix);

// None of these uses the heap if the arena is fixed, or takes a lock. `variables` are "NAME=VALUE".
struct shim_look shim_look_at_program(struct shim_machine *machine, const char *path,
                                      const struct shim_texts *variables);
// NULL if it is not set.
const char *shim_value_among(const struct shim_texts *variables, const char *name);
// Replaces the variable that it names, or adds it.
void shim_assign(struct shim_arena *arena, struct shim_texts *variables, const char *assignment);
// The assignments that have a program load the follower. `options` may be "".
struct shim_texts shim_follower_settings(struct shim_arena *arena, const struct shim_texts *variables,
                                         const char *follower, const char *options, bool has_sanitizer);

#endif

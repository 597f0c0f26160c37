// What the follower has seen of a real start.
#ifndef INPUTS_OBSERVATION_H
#define INPUTS_OBSERVATION_H

#include "inputs/workload.h"

// One call of dlopen.
struct seen_load {
    const char *name;
    const char *caller; // may be ""
    const char *file;   // that was loaded; or else that the loader's search leads to, or ""
    bool is_global;
    struct seen_result result;
};
SHIM_LIST(seen_loads, const struct seen_load);

struct seen_process {
    const char *program; // as it was named
    const char *directory;
    struct shim_strings envp;
    struct seen_loads loads;
    bool has_failed;    // by its own exit status; where that was not seen, by the command's
    bool is_unfollowed; // what it started was not seen
    bool is_child;
    bool has_loaded; // the loader has started it
    bool is_silent; // it was started, and recorded nothing: it did not load, or could not reach the recording
};
SHIM_LIST(seen_processes, struct seen_process);

struct observation {
    struct seen_processes processes; // those that did the same count once
    const char *failure; // how the command ended, such as "exited with status 1"; NULL if it succeeded
    bool is_cut_short;   // records were lost
    bool is_interrupted;
    bool goes_on;        // it has left a process running
    struct map reported; // the programs, by real path, that have recorded something
};

// The records are followed by a zero byte.
struct observation read_observation(struct shim_arena *arena, const char *records, size_t size,
                                    const char *failure);
bool has_reported(struct shim_arena *arena, const struct observation *observation, const char *program);
// A text that is equal for processes in which the search for a library goes alike.
const char *settings_of(struct shim_arena *arena, const struct seen_process *process);
// Of the process's loads by name, those that ask for one of NVIDIA's libraries and were no mere probes.
struct seen_loads names_needed_by(struct shim_arena *arena, const struct seen_process *process);
// For opened_name.opener: NULL where the name may have come from Python code, or from the program itself.
const char *opener_of(const struct seen_load *load);
// Adds a process group that does what the process did, on a machine with a GPU or without.
struct process_group *add_seen_process(struct workload *workload, const struct seen_process *process,
                                       bool has_gpu);

#endif

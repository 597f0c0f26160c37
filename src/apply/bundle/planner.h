// The state of plan_bundle(), for its own files.
#ifndef APPLY_BUNDLE_PLANNER_H
#define APPLY_BUNDLE_PLANNER_H

#include "apply/bundle/bundle.h"

// One library that a process must get from the tree.
struct library_copy {
    const char *name;
    const char *source;          // for the driver, a stand-in
    const struct search *search; // in the followed process
};
SHIM_LIST(library_copies, const struct library_copy);

// One process of the tree.
struct bundled_process {
    struct process *described; // with nothing of an earlier bundle's in its way
    struct prediction
        *followed; // what `run` chooses for it, which the bundle must match; NULL if it is not served
    struct prediction *present; // with the additions so far, and not followed
    struct library_copies copies;
    struct map copies_by_name;
};
SHIM_LIST(bundled_processes, struct bundled_process);

// One process group of the tree. A group that is not served is only kept from harm.
struct bundled_group {
    const struct process_group *described;
    const char *program; // its real path; may be NULL
    struct bundled_processes processes;
    bool is_served;
    struct solution solution;
    bool is_in_place;     // its copies are on its run paths
    bool needs_launcher;  // for what it is known to load
    bool starts_others;   // that need a launcher, for all that is known
    bool is_followed;     // by a launcher or the hook
    const char *launcher; // its path; may be NULL
};
SHIM_LIST(bundled_groups, struct bundled_group);

struct planner {
    struct shim_arena *arena;
    struct bundle *bundle;
    struct engine *engine;
    const struct input *input;
    const struct installation *installation;
    bool copies; // an application takes its libraries along; an environment uses them where they are
    struct bundled_groups groups;
    const struct overlay *overlay;  // the tree as it is planned so far
    const char *follower_directory; // NULL while nothing needs the follower
};

static inline bool uses_cuda(const struct bundled_group *group)
{
    FOR_EACH (const struct bundled_process, process, group->processes)
        if (process->followed && process->followed->uses_cuda)
            return true;
    return false;
}

#endif

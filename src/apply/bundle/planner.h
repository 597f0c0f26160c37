// The state of plan_bundle(), for its own files.
#ifndef APPLY_PLANNER_H
#define APPLY_PLANNER_H

#include "apply/bundle/bundle.h"

struct parcel;

// One launch in the tree.
struct tenant {
    struct household *household;
    struct launch *launch; // with nothing of an earlier bundle's in its way
    struct prediction
        *planned; // what the engine's plan gives it, which the bundle must match; NULL if it is not served
    struct prediction *present; // with the additions so far, and no launcher or hook
    struct prediction *final;   // with a launcher or the hook, if it gets one
    struct map parcels;         // by name
    SHIM_LIST(parcel_list, const struct parcel) parcel_list;
};
SHIM_LIST(tenants, struct tenant);

// The launches of one job. One that is not served is only kept from harm.
struct household {
    const struct job *job;
    const char *program; // its real path; may be NULL
    struct tenants tenants;
    bool is_served;
    struct solution solution;
    struct map shortfalls; // by name, why its code must not get a stand-in; "" if it may
    bool needs_launcher;
    const char *launcher; // its path, once planned
};
SHIM_LIST(households, struct household);

struct planner {
    struct shim_arena *arena;
    struct bundle *bundle;
    struct engine *engine;
    const struct input *input;
    const struct installation *installation;
    bool copies; // an application takes its libraries along; an environment uses them where they are
    struct households households;
    const struct overlay *overlay;
    struct map shortfalls;      // in the whole tree
    struct shim_texts required; // the stand-ins that get a marker beside each copy
};

// One library that a launch must get from the tree.
struct parcel {
    const char *name;
    const char *source;
    const struct reading *found; // what the plan gives; for the driver, the real one behind `source`
    bool is_preloaded;           // nothing asks the loader for it
    bool is_empty;               // a stand-in with nothing behind it, which is for this program alone
};

// Files that are tried out together, and added only if they verify.
struct trial {
    struct overlay *overlay;
    SHIM_LIST(overlaid_files, const struct overlaid_file) files;
};

struct trial start_trial(const struct planner *planner);
void try_file(const struct planner *planner, struct trial *trial, const char *path, const char *source);
// With `copies`, files from outside the tree are copied; otherwise only stand-ins are.
void accept_trial(struct planner *planner, const struct trial *trial, bool copies);
// Adds the directories that lead to it too.
void plan_addition(struct planner *planner, struct addition addition);
// The content of one of our installed templates.
const char *template_text(struct planner *planner, const char *name);
void note_uncured(struct planner *planner, const char *sentence);
void refuse_bundle(struct bundle *bundle, const char *sentence);

// The files that the needer's run path would lead to, inside the tree and wherever it is moved.
struct shim_texts movable_places(const struct planner *planner, const struct prediction *prediction,
                                 const struct lookup *lookup);
// The first of them that is free, or NULL.
const char *free_place(const struct planner *planner, const struct prediction *prediction,
                       const struct lookup *lookup);

// Whether the stand-in for a part of the driver has all that its users import; if not, a warning says so.
// `is_needed` if this machine has no driver in reach.
bool stand_in_suffices(struct planner *planner, struct household *household, const struct shim_name *name,
                       bool is_needed);
void collect_parcels(struct planner *planner, struct tenant *tenant);
// The first lookup of a parcel that does not end on it, and that `skipped` does not name; or NULL.
const struct lookup *first_stray(const struct planner *planner, const struct tenant *tenant,
                                 const struct prediction *prediction, const struct map *skipped);
// With `is_shipped`, as on another machine.
struct prediction *examine_trial(const struct planner *planner, const struct tenant *tenant,
                                 const struct launch *launch, const struct trial *trial, bool is_shipped);
bool matches_plan(const struct tenant *tenant, struct prediction *prediction);

// Takes our link directories, all preloads and the current directory out of the engine's settings. Returns
// whether there were any.
bool forget_own_variables(struct engine *engine);

bool uses_cuda(const struct household *household);
void place_on_run_paths(struct planner *planner, struct household *household);
void plan_launchers(struct planner *planner);
void plan_hook(struct planner *planner, struct household *household);
// A script gets no launcher, and what it starts by itself is not cured.
void warn_of_scripts(struct planner *planner);
void account_for_faults(struct planner *planner);
// Ours must go along with our files when they are passed on.
void add_licence(struct planner *planner);

#endif

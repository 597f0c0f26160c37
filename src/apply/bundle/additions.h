// From files that were tried out on paper to what will be written.
#ifndef APPLY_BUNDLE_ADDITIONS_H
#define APPLY_BUNDLE_ADDITIONS_H

#include "apply/bundle/planner.h"

// Files that are tried out together, and added only if they verify.
struct trial {
    struct overlay *overlay;
    SHIM_LIST(overlaid_files, const struct overlaid_file) files;
};

struct trial start_trial(const struct planner *planner);
void try_file(const struct planner *planner, struct trial *trial, const char *path, const char *source);
void accept_trial(struct planner *planner, const struct trial *trial);

// Adds the directories that lead to it too.
void plan_addition(struct planner *planner, struct addition addition);
// The content of one of our installed templates.
const char *template_text(struct planner *planner, const char *name);
// Ours must go along with our files when they are passed on.
void add_licence(struct planner *planner);

// Each takes a sentence.
void note_uncured(struct planner *planner, const char *sentence);
void refuse_bundle(struct bundle *bundle, const char *sentence);

#endif

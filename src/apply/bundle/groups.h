// Which processes a bundle serves, and which it must keep from harm.
#ifndef APPLY_BUNDLE_GROUPS_H
#define APPLY_BUNDLE_GROUPS_H

#include "apply/bundle/planner.h"

// The plan is made for the tree as it would be after --undo. What was supplied stays at hand, in case its
// source has gone. NULL if there is no earlier bundle.
const struct overlay *hide_earlier_bundle(const struct planner *planner);

// Adds the groups, and solves those that are served. `known` has the solutions for the engine's process
// groups, or is NULL.
void add_bundled_groups(struct planner *planner, const struct solutions *known);

#endif

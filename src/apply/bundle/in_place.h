// Libraries go where a program's run paths already look, if that serves it and harms nothing else in the
// tree.
#ifndef APPLY_BUNDLE_IN_PLACE_H
#define APPLY_BUNDLE_IN_PLACE_H

#include "apply/bundle/planner.h"

// A program that can have a launcher gets all of its copies there, or none.
void place_on_run_paths(struct planner *planner, struct bundled_group *group);

// A launcher needs a program whose environment the loader heeds, and a system that has the follower.
bool can_have_launcher(const struct planner *planner, const struct bundled_group *group);

#endif

// A program for which copies on its run paths will not do gets a script that starts it as `run` does.
#ifndef APPLY_BUNDLE_LAUNCHERS_H
#define APPLY_BUNDLE_LAUNCHERS_H

#include "apply/bundle/planner.h"

// Marks the groups that get one as followed.
void choose_launchers(struct planner *planner);
// With the copies that are not in place, in a directory where resolve() looks.
void add_launchers(struct planner *planner);

#endif

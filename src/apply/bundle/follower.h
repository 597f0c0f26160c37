// A bundle's own copy of the command and the follower, so that it decides afresh at each start and needs no
// cudashim.
#ifndef APPLY_BUNDLE_FOLLOWER_H
#define APPLY_BUNDLE_FOLLOWER_H

#include "apply/bundle/planner.h"

// For each Python that is followed, and for the launchers.
void add_follower(struct planner *planner);

#endif

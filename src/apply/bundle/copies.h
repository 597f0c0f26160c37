// What a program must get from its own tree.
#ifndef APPLY_BUNDLE_COPIES_H
#define APPLY_BUNDLE_COPIES_H

#include "apply/bundle/planner.h"

// Every library of NVIDIA's that `run` gives it, with those that came with these; and for a driver that the
// loader misses, a stand-in. In an environment, only what the loader would not find by itself.
void collect_copies(struct planner *planner, struct bundled_group *group);

// Whether the loader searched for it on the program's behalf, so that a copy could be put in its way.
bool is_searched_for(const struct search *search);

#endif

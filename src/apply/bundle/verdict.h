// Whether the tree that a bundle leaves verifies, and if not, why.
#ifndef APPLY_BUNDLE_VERDICT_H
#define APPLY_BUNDLE_VERDICT_H

#include "apply/bundle/planner.h"

// Each adds to the bundle's `uncured`: the first as it is planned, the second as it was read back from the
// disk.
void account_for_failures(struct planner *planner);
void account_for_diagnoses(struct bundle *bundle, const struct solutions *solutions);

#endif

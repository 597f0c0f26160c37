// Replacing several files in one step, since a library of one release does not work with its family of
// another.
#ifndef APPLY_BUNDLE_RENEWAL_H
#define APPLY_BUNDLE_RENEWAL_H

#include "apply/bundle/bundle.h"

// Each path gets the content of its partial file, and wherever this stops, all have the old content or all
// the new. Returns false, with nothing changed, where the file system cannot do that.
bool renew_together(const struct bundle *bundle, const struct shim_strings *paths);

// After a command that was killed: makes plain files again of those that were left as links, and removes
// partial ones.
void clear_away_interrupted_work(const struct bundle *bundle);

#endif

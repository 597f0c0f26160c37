// Replacing several files in one step, since a library of one release does not work with its family of
// another.
#ifndef APPLY_BUNDLE_RENEWAL_H
#define APPLY_BUNDLE_RENEWAL_H

#include "apply/bundle/bundle.h"

// Each path gets the content of its partial file, and wherever this stops, all have the old content or all
// the new. Returns false, with nothing changed, where the file system cannot do that.
bool renew_together(const struct bundle *bundle, const struct shim_texts *paths);

// Makes plain files again of those that a renewal has left as links.
void finish_renewal(const struct bundle *bundle);

#endif

// Each does nothing unless the start is recorded. See finder/recording.h.
#ifndef FOLLOWER_RECORD_H
#define FOLLOWER_RECORD_H

#include "finder/closure.h"
#include "finder/following.h"

// Maps the recording too.
void record_process(void);
// These two need no heap, the second if the arena is fixed.
void record_exit(int status);
void record_start(struct shim_arena *arena, const struct shim_look *look, bool is_child,
                  const struct shim_texts *variables);
// `step` is our own walk of the loader's search for the name. Returns the call's number.
const char *record_opening(struct shim_arena *arena, const struct shim_step *step, bool is_global);
// One of the two is NULL.
void record_result(struct shim_arena *arena, const char *call, const char *file, const char *reason);

#endif

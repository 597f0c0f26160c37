// Each does nothing unless the start is recorded. See resolve/recording.h.
#ifndef FOLLOWER_RECORD_H
#define FOLLOWER_RECORD_H

#include "resolve/following.h"

// Maps the recording too.
void record_process(void);
// These two need no heap, the second if the arena is fixed.
void record_exit(int status);
void record_start(struct shim_arena *arena, const struct shim_look *look, bool is_child,
                  const struct shim_strings *envp);
// `file` is where our own search for the name ends. It and `caller` may be NULL. Returns the call's number.
const char *record_load(struct shim_arena *arena, const char *name, const char *caller, const char *file,
                        bool is_global);
// One of the two is NULL.
void record_result(struct shim_arena *arena, const char *call, const char *file, const char *reason);

#endif

// What the follower records of a dlopen.
#ifndef FOLLOWER_WATCH_H
#define FOLLOWER_WATCH_H

#include "base/arena.h"

// Returns the call's number in the recording.
const char *record_call(struct shim_arena *arena, const char *name, int mode, const void *caller);

// The second is to be jumped to in dlopen's place, if the first allows. It records the call and its result.
bool can_watch(const void *caller);
void *watched_dlopen(const char *name, int mode);

#endif

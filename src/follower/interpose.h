#ifndef FOLLOWER_INTERPOSE_H
#define FOLLOWER_INTERPOSE_H

// Has all code, loaded or yet to be, call the follower's dlopen and its ways to start a program, as if it had
// been preloaded. A pointer that code has already taken stays as it is. Returns NULL, or a clause on why it
// cannot be done.
const char *interpose(void);

#endif

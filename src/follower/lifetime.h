// What the follower does as a process begins and ends.
#ifndef FOLLOWER_LIFETIME_H
#define FOLLOWER_LIFETIME_H

// Every entry point calls this first, since another library's constructor may run ahead of ours.
void begin_following(void);

#endif

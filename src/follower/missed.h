// A library that is nowhere fails to load as it always did, and the code may cope. Only if the command then
// fails is the user told. These may run after vfork or in a signal handler: they use no heap and no lock.
#ifndef FOLLOWER_MISSED_H
#define FOLLOWER_MISSED_H

// In any process of the command. The last one stands.
void note_missed(const char *library);
// At once: the load or the start of that file is left as it is.
void report_past_limit(const char *name);
// As the command's own process ends.
void report_missed(int status);

#endif

// A child that shares the program's memory, and that the program cannot notice through SIGCHLD or wait().
#ifndef FOLLOWER_HIDDEN_CHILD_H
#define FOLLOWER_HIDDEN_CHILD_H

enum {
    CHILD_STACK_SIZE = 1 << 16
};

// Each runs the function on that stack, and waits for its end. A hidden child that calls exec is hidden no
// longer, so it leaves that to a child of its own.
void run_in_child(int (*function)(void *), void *context, char *stack, int exit_signal);
void run_in_hidden_child(int (*function)(void *), void *context, char *stack);

#endif

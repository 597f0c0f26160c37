// Changing files, which only the command does. Those that return false leave the reason in errno.
#ifndef OS_FILES_H
#define OS_FILES_H

#include "base/arena.h"

#include <stdio.h>

// Waits until no other bundle command works in the directory, and holds it until this one ends.
void lock_directory(struct shim_arena *arena, const char *directory);

// True also for a link that leads nowhere.
bool is_taken(struct shim_arena *arena, const char *path);
bool may_be_started(const char *path);
// Both are wrong only by saying yes.
bool may_use_device(const char *path);
bool may_write_in(const char *directory);
// NULL if it is not a link.
const char *link_target(struct shim_arena *arena, const char *path);

// Fails if the path is taken.
FILE *create_file(struct shim_arena *arena, const char *path, bool executable);
// Closes the file once it is on the disk.
bool finish_file(FILE *file);
bool create_link(struct shim_arena *arena, const char *path, const char *target);
// Of a link, the link itself gets the new name.
bool create_hard_link(struct shim_arena *arena, const char *path, const char *existing);
bool create_directory(struct shim_arena *arena, const char *path);
// Replaces `to` in one step.
bool move_file(struct shim_arena *arena, const char *from, const char *to);
bool remove_file(struct shim_arena *arena, const char *path);
bool remove_directory(struct shim_arena *arena, const char *path);

#endif

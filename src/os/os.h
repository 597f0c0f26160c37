// What the readers, the finder and the stand-ins ask of the operating system.
#ifndef SHIM_OS_H
#define SHIM_OS_H

#include "base/list.h"

#include <stdint.h>

enum shim_file_kind {
    SHIM_FILE_ABSENT,
    SHIM_FILE_DENIED,
    SHIM_FILE_LOOP,
    SHIM_FILE_SPECIAL,
    SHIM_FILE_DIRECTORY,
    SHIM_FILE_REGULAR,
};

struct shim_file_info {
    enum shim_file_kind kind;
    bool anyone_writes;
    bool is_sticky;        // so that only a file's owner can replace it
    bool changes_identity; // set-uid or set-gid
    uint64_t size;
    uint64_t device;
    uint64_t inode;
};

// A failure that says nothing about the file (no memory, no descriptors) fails the arena, so that it is
// never taken for "there is no such library".
struct shim_file_info shim_os_stat(struct shim_arena *arena, const char *path);

static inline bool shim_exists(struct shim_arena *arena, const char *path)
{
    return shim_os_stat(arena, path).kind >= SHIM_FILE_SPECIAL;
}

static inline bool shim_same_file(const struct shim_file_info *a, const struct shim_file_info *b)
{
    return a->kind >= SHIM_FILE_SPECIAL && a->kind == b->kind && a->device == b->device &&
           a->inode == b->inode;
}

// Never blocks, and the handle is not inherited. Returns -1 on failure.
intptr_t shim_os_open(struct shim_arena *arena, const char *path);
// The count read, which is short only at the end of the file; or -1.
int64_t shim_os_read(intptr_t file, uint64_t offset, void *buffer, size_t size);
void shim_os_close(intptr_t file);

// These two are for Linux. The first gives a whole file of /proc or /sys and a zero byte, or NULL.
const char *shim_os_read_kernel_file(struct shim_arena *arena, const char *path, size_t limit, size_t *size);
const char *shim_os_release(struct shim_arena *arena);

// Visits all but "." and "..", in no order. `kind` is SHIM_FILE_ABSENT where only shim_os_stat() can tell, as
// for a link.
typedef void shim_entry_visitor(const char *name, enum shim_file_kind kind, void *context);
void shim_os_visit(struct shim_arena *arena, const char *directory, shim_entry_visitor *visit, void *context);
// The names in a directory that fit a shim_match() pattern, in no order, without "." and "..".
struct shim_strings shim_os_list(struct shim_arena *arena, const char *directory, const char *pattern);
// Absolute and free of links; the path itself if it cannot be resolved.
const char *shim_os_real_path(struct shim_arena *arena, const char *path);
bool shim_os_is_absolute(const char *path);
// With the separators that the user and other programs expect.
const char *shim_os_native_path(struct shim_arena *arena, const char *path);
// NULL on other systems.
const char *shim_os_windows_directory(struct shim_arena *arena);

// The highest N for which the loader looks in glibc-hwcaps/x86-64-vN. Less than 2 if it looks in none.
unsigned shim_os_processor_level(void);

// True in a set-uid process, which must trust nothing that its caller controls.
bool shim_os_privileged(void);
// NULL if unset or empty, and always in a privileged process.
const char *shim_os_variable(struct shim_arena *arena, const char *name);
struct shim_strings shim_os_variable_names(struct shim_arena *arena, const char *pattern);
// What parts the directories of a search path.
extern const char shim_os_path_separator[];

// One write to standard error, past the host's stdio buffers and locks.
void shim_os_report(const char *line);

#endif

// Bounds-checked reading of a file that may be damaged. Nothing is mapped: a file that shrinks under a
// mapping would kill the host with SIGBUS.
#ifndef SHIM_FILE_H
#define SHIM_FILE_H

#include "os/os.h"

enum shim_defect {
    SHIM_SOUND,
    SHIM_ABSENT,
    SHIM_UNREADABLE,
    SHIM_LINK_LOOP,
    SHIM_DIRECTORY,
    SHIM_SPECIAL,
    SHIM_EMPTY,
    SHIM_TRUNCATED,
    SHIM_UNKNOWN_FORMAT,
    SHIM_DAMAGED,
    SHIM_PAST_LIMIT,
};

const char *shim_defect_text(enum shim_defect defect);

enum {
    SHIM_WINDOW_SIZE = 4096
};

struct shim_window {
    char *bytes;
    uint64_t offset;
    size_t size;
};

struct shim_file {
    struct shim_arena *arena;
    struct shim_file_info info;
    enum shim_defect defect; // the first one met; reads fail from then on
    intptr_t handle;
    // A reader goes to and fro between two tables. In a fixed arena both are one small buffer.
    struct shim_window recent, earlier;
    char *buffer;
};

// Close the file whether or not this succeeds.
bool shim_file_open(struct shim_file *file, struct shim_arena *arena, const char *path);
enum shim_defect shim_file_close(struct shim_file *file);
// Records the defect, and returns false.
bool shim_file_reject(struct shim_file *file, enum shim_defect defect);

bool shim_file_spans(const struct shim_file *file, uint64_t offset, uint64_t size);
// At most SHIM_WINDOW_SIZE bytes. Zeroes the buffer on failure.
bool shim_file_read(struct shim_file *file, uint64_t offset, void *buffer, size_t size);
// A short text, valid until the next read; NULL if it is longer than any name of NVIDIA's.
const char *shim_file_peek_name(struct shim_file *file, uint64_t offset);
// A text of any length up to `limit`, in the arena; "" on failure.
const char *shim_file_text(struct shim_file *file, uint64_t offset, size_t limit);

// Searches from `*where` up to `end`, and sets `*where` to the place of the phrase.
bool shim_file_search(struct shim_file *file, const char *phrase, uint64_t end, uint64_t *where);

// A whole file followed by a zero byte, or NULL if it is unreadable or past the limit.
const char *shim_read_whole(struct shim_arena *arena, const char *path, size_t limit, size_t *size);
// Whether a file of at most `limit` bytes holds the phrase; the first searches from `*where`, and
// sets that.
bool shim_file_find(struct shim_arena *arena, const char *path, const char *phrase, uint64_t limit,
                    uint64_t *where);
bool shim_file_mentions(struct shim_arena *arena, const char *path, const char *phrase, uint64_t limit);

#endif

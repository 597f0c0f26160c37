// Memory that is freed all at once.
#ifndef SHIM_ARENA_H
#define SHIM_ARENA_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

// Running out of memory is sticky: strings come back empty, lists stop growing, and `failed` is set.
// So only structures need a check for NULL, and a result is checked once, before anyone acts on it.
struct shim_arena {
    void *chunks;
    char *free;
    size_t room;
    size_t taken; // from malloc, in all
    bool fixed;   // never calls malloc
    bool failed;
    void (*on_failure)(void);
    struct shim_facts *facts; // see os/facts.h; may be NULL
};

// Zeroed and aligned for any of our structures, or NULL.
void *shim_alloc(struct shim_arena *arena, size_t size);
void shim_arena_fail(struct shim_arena *arena);
void shim_arena_release(struct shim_arena *arena);

// For a buffer that is soon given back. It is not zeroed, and comes from the heap unless the arena is fixed.
void *shim_borrow(struct shim_arena *arena, size_t size);
void shim_give_back(struct shim_arena *arena, void *buffer);

// The second makes a copy. Each is NULL if the arena fails, and returns from that.
#define NEW(arena, type) ((type *)shim_alloc((arena), sizeof(type)))
#define KEEP(arena, type, value) ((type *)shim_keep((arena), (1 ? (value) : (type *)NULL), sizeof(type)))
void *shim_keep(struct shim_arena *arena, const void *value, size_t size);

// For what need not outlive one step. It fails as its parent does.
static inline struct shim_arena shim_scratch(const struct shim_arena *parent)
{
    return (struct shim_arena){.on_failure = parent->on_failure, parent->facts};
}

#endif

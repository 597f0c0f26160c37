// Lists of pointers that live in an arena. Each has one type of item, which the compiler checks.
#ifndef SHIM_LIST_H
#define SHIM_LIST_H

#include "base/arena.h"

// What the lists of all types share. Use it through the macros below.
struct shim_list {
    void **items;
    size_t count;
    size_t capacity;
};

void shim_list_push(struct shim_arena *arena, struct shim_list *list, const void *item);
void shim_list_push_all(struct shim_arena *arena, struct shim_list *list, const struct shim_list *more);
bool shim_list_holds(const struct shim_list *list, const void *item);
void shim_list_sort(struct shim_list *list,
                    bool (*precedes)(const void *a, const void *b, const void *context), const void *context);

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments form declarations
#define SHIM_LIST(name, type)                                                                                \
    struct name {                                                                                            \
        union {                                                                                              \
            struct shim_list any;                                                                            \
            struct {                                                                                         \
                type **items;                                                                                \
                size_t count;                                                                                \
            };                                                                                               \
        };                                                                                                   \
    }

// Also visits the items that the body adds. The index is in ITEM_at.
#define FOR_EACH(type, item, list)                                                                           \
    for (size_t item##_at = 0, item##_done = 1; item##_done && item##_at < (list).count; item##_at++)        \
        for (type *item = (item##_done = 0, (list).items[item##_at]); !item##_done; item##_done = 1)
// NOLINTEND(bugprone-macro-parentheses)

// The branch that is never taken makes the compiler compare the types.
#define SHIM_ITEM_OF(list, item) (1 ? (item) : (list)->items[0])
#define shim_push(arena, list, item) shim_list_push((arena), &(list)->any, SHIM_ITEM_OF(list, item))
#define shim_push_all(arena, list, more)                                                                     \
    shim_list_push_all((arena), &(list)->any, &(1 ? (more) : (list))->any)
#define shim_holds(list, item) shim_list_holds(&(list)->any, SHIM_ITEM_OF(list, item))
// Stable, in place and without allocating; for short lists.
#define shim_sort(list, precedes, context) shim_list_sort(&(list)->any, (precedes), (context))

SHIM_LIST(shim_strings, const char);

#endif

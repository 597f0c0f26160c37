// A hash table from strings to anything. When its arena fails, it stops growing.
#ifndef BASE_MAP_H
#define BASE_MAP_H

#include "base/arena.h"

#include <stdint.h>

struct map {
    struct map_entry *entries;
    size_t count;
    size_t capacity;
};

void *map_get(const struct map *map, const char *key);
// Each keeps the key itself. The first leaves an earlier value alone, and says whether the key was new.
bool map_add(struct shim_arena *arena, struct map *map, const char *key, const void *value);
void map_set(struct shim_arena *arena, struct map *map, const char *key, const void *value);

#define EMPTY_HASH UINT64_C(0xcbf29ce484222325)
uint64_t hash_more(uint64_t hash, const char *bytes, size_t size);
uint64_t hash_text(const char *text);

#endif

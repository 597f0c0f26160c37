#include "base/map.h"

#include "base/text.h"

struct map_entry {
    const char *key;
    const void *value;
};

// FNV-1a. Manifests store its results, so it must never change.
uint64_t hash_more(uint64_t hash, const char *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)bytes[i]) * UINT64_C(0x100000001b3);
    return hash;
}

uint64_t hash_text(const char *text)
{
    return hash_more(EMPTY_HASH, text, strlen(text));
}

static struct map_entry *slot_for(const struct map *map, const char *key)
{
    size_t mask = map->capacity - 1; // a power of two
    size_t at = (size_t)(hash_text(key) >> 16) & mask;
    while (map->entries[at].key && !shim_equal(map->entries[at].key, key))
        at = (at + 1) & mask;
    return &map->entries[at];
}

void *map_get(const struct map *map, const char *key)
{
    return map->capacity ? (void *)slot_for(map, key)->value : NULL;
}

// NULL if the arena fails.
static struct map_entry *entry_for(struct shim_arena *arena, struct map *map, const char *key)
{
    if (2 * map->count >= map->capacity) {
        struct map larger = {.count = map->count, .capacity = map->capacity ? 2 * map->capacity : 16};
        larger.entries = shim_alloc(arena, larger.capacity * sizeof *larger.entries);
        if (!larger.entries)
            return NULL;
        for (size_t i = 0; i < map->capacity; i++)
            if (map->entries[i].key)
                *slot_for(&larger, map->entries[i].key) = map->entries[i];
        *map = larger;
    }
    struct map_entry *entry = slot_for(map, key);
    if (!entry->key) {
        entry->key = key;
        map->count++;
    }
    return entry;
}

bool map_add(struct shim_arena *arena, struct map *map, const char *key, const void *value)
{
    struct map_entry *entry = entry_for(arena, map, key);
    if (!entry || entry->value)
        return false;
    entry->value = value;
    return true;
}

void map_set(struct shim_arena *arena, struct map *map, const char *key, const void *value)
{
    struct map_entry *entry = entry_for(arena, map, key);
    if (entry)
        entry->value = value;
}

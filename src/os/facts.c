#include "os/facts.h"

#include "base/text.h"

// Past that many, the rest is asked each time.
enum {
    BUCKETS = 128,
    MOST_FACTS = 8192
};

struct fact {
    struct fact *next;
    uint32_t hash;
    bool has_info;
    struct shim_file_info info;
    const char *real_path;
    char path[];
};

struct shim_facts {
    struct shim_arena *arena;
    size_t count;
    struct fact *buckets[BUCKETS];
};

void shim_remember_facts(struct shim_arena *arena)
{
    arena->facts = NEW(arena, struct shim_facts);
    if (arena->facts)
        arena->facts->arena = arena;
}

void shim_forget_facts(struct shim_arena *arena)
{
    arena->facts = NULL;
}

// NULL if it cannot be kept.
static struct fact *fact_for(struct shim_facts *facts, const char *path)
{
    if (!facts)
        return NULL;
    uint32_t hash = shim_gnu_hash(path);
    struct fact **first = &facts->buckets[hash % BUCKETS];
    for (struct fact *fact = *first; fact; fact = fact->next)
        if (fact->hash == hash && shim_equal(fact->path, path))
            return fact;
    size_t length = strlen(path);
    struct fact *fact =
        facts->count < MOST_FACTS ? shim_alloc(facts->arena, sizeof *fact + length + 1) : NULL;
    if (!fact)
        return NULL;
    fact->next = *first;
    fact->hash = hash;
    memcpy(fact->path, path, length + 1);
    facts->count++;
    return *first = fact;
}

struct shim_file_info shim_os_stat(struct shim_arena *arena, const char *path)
{
    struct fact *fact = fact_for(arena->facts, path);
    if (!fact)
        return shim_os_ask_for_info(arena, path);
    if (!fact->has_info)
        fact->info = shim_os_ask_for_info(arena, path);
    fact->has_info = true;
    return fact->info;
}

const char *shim_os_real_path(struct shim_arena *arena, const char *path)
{
    struct fact *fact = fact_for(arena->facts, path);
    if (!fact)
        return shim_os_ask_for_real_path(arena, path);
    if (!fact->real_path)
        fact->real_path = shim_os_ask_for_real_path(arena->facts->arena, fact->path);
    return fact->real_path;
}

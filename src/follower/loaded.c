// A hash table of the loader's own strings. It is used only under the loader's lock, while those stay where
// they are.
#include "follower/loaded.h"

#include "base/text.h"
#include "follower/follower.h"
#include "follower/forks.h"
#include "os/linking.h"

#include <link.h>
#include <string.h>

// A table is at most half full. Only the part that is in use is ever touched.
enum {
    FIRST_SIZE = 1 << 8,
    LARGEST_SIZE = 1 << 16
};

static struct {
    size_t size, count;
    unsigned long long removals; // the loader's count when the table was begun
    const struct link_map *last; // that is in it
    const char *names[LARGEST_SIZE];
} table;

// Byte by byte, since a sanitized host watches strcmp even in code that is not sanitized.
SHIM_READS_LOADERS_MEMORY static const char **slot_for(const volatile char *name)
{
    size_t hash = 0;
    for (size_t i = 0; name[i]; i++)
        hash = (hash ^ (unsigned char)name[i]) * 0x100000001b3;
    for (size_t at = hash >> 16;; at++) {
        const char **slot = &table.names[at & (table.size - 1)];
        size_t i = 0;
        while (*slot && name[i] && (*slot)[i] == name[i])
            i++;
        if (!*slot || (*slot)[i] == name[i])
            return slot;
    }
}

SHIM_READS_LOADERS_MEMORY static const char *own_name(const struct link_map *map)
{
    uintptr_t strings = 0;
    const ElfW(Dyn) *soname = NULL;
    for (const ElfW(Dyn) *entry = map->l_ld; entry && entry->d_tag; entry++) {
        strings = entry->d_tag == DT_STRTAB ? entry->d_un.d_ptr : strings;
        soname = entry->d_tag == DT_SONAME ? entry : soname;
    }
    // glibc relocates that entry, unless the section is read-only.
    strings += strings && strings < map->l_addr ? map->l_addr : 0;
    if (soname && strings)
        return (const char *)(strings + soname->d_un.d_val); // NOLINT(performance-no-int-to-ptr)
    const char *name = map->l_name;
    for (const volatile char *at = name; *at; at++)
        name = *at == '/' ? (const char *)at + 1 : name;
    return name;
}

static void begin_table(size_t size)
{
    memset(table.names, 0, table.size * sizeof *table.names);
    table.size = size;
    table.count = 0;
    table.last = NULL;
}

// Returns false if the table is full.
SHIM_READS_LOADERS_MEMORY static bool add_new_libraries(void)
{
    const struct link_map *map = table.last ? table.last->l_next : follower()->link_map;
    while (!table.last && map && map->l_prev)
        map = map->l_prev;
    for (; map && 2 * table.count < table.size; map = map->l_next) {
        const char *name = own_name(map);
        *slot_for(name) = name;
        *slot_for(map->l_name) = map->l_name;
        table.count += 2;
        table.last = map;
    }
    return !map;
}

static int look_up(struct dl_phdr_info *first, size_t size, void *name)
{
    (void)size;
    if (!table.size || table.removals != first->dlpi_subs)
        begin_table(table.size ? table.size : FIRST_SIZE);
    table.removals = first->dlpi_subs;
    while (!add_new_libraries() && table.size < LARGEST_SIZE)
        begin_table(4 * table.size);
    return *slot_for(name) ? 1 : -1;
}

bool is_loaded(const char *name)
{
    hold_forks();
    bool is_there = dl_iterate_phdr(look_up, (void *)name) > 0;
    release_forks();
    return is_there;
}

// What a CMakeCache.txt says. Touches no file, so the cache may come from any machine.
#ifndef INPUTS_CMAKE_CACHE_H
#define INPUTS_CMAKE_CACHE_H

#include "base/list.h"

// Texts are NULL where the cache does not tell.
struct cmake_cache {
    struct shim_arena *arena;
    struct shim_strings lines;
    bool from_windows;
    bool for_visual_studio;
    bool uses_cuda;
    const char *generator;
    const char *folder; // where it was written
    const char *source;
    const char *libtorch;        // its prefix
    const char *sign_of_32_bits; // "KEY=VALUE"
};

// False if the lines are no CMake cache.
bool parse_cmake_cache(struct shim_arena *arena, const struct shim_strings *lines, struct cmake_cache *cache);
// NULL if the entry is absent, empty, or a search that failed.
const char *cached(const struct cmake_cache *cache, const char *key);
// The same, with '/' for '\'.
const char *cached_path(const struct cmake_cache *cache, const char *key);
bool search_failed(const struct cmake_cache *cache, const char *key);
// "KEY=VALUE"
const char *cache_entry(const struct cmake_cache *cache, const char *key);
// In memory only. NULL empties the entry.
void set_entry(struct cmake_cache *cache, const char *key, const char *value);

// shim_match() for a pattern in lower case and a text in any.
bool matches_any_case(struct shim_arena *arena, const char *pattern, const char *text);

#endif

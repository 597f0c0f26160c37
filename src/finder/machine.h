// What the finder learns about the machine: each fact when it is first needed, and once.
#ifndef SHIM_MACHINE_H
#define SHIM_MACHINE_H

#include "object/object.h"

SHIM_LIST(shim_fruitless_searches, struct fruitless);

#define SHIM_SYSTEM_CACHE "/etc/ld.so.cache"

struct shim_own_loader {
    const char *path;
    const char *cache;
    struct shim_strings default_directories;
    const struct shim_own_loader *next;
};

// For one who looks again and again. It is read afresh when the file has changed.
struct shim_kept_cache {
    struct shim_file_info file;
    char content[1 << 17];
};

// Start from {.arena = ...}. Serves one thread, for as long as the arena lives.
struct shim_machine {
    struct shim_arena *arena;
    struct shim_kept_cache *kept_cache; // may be NULL
    struct shim_arena *scratch;         // for the paths of one search by the loader; may be NULL
    // "NAME=VALUE", for the search to heed after this process's own variables. A name may come several times.
    struct shim_strings remembered;
    bool skips_own_path; // as if this process had no CUDASHIM_PATH
    // Whether the search is to take one of NVIDIA's files for absent. May be NULL.
    bool (*hides)(const struct shim_machine *machine, const char *path);
    bool tries_processor_builds; // in glibc-hwcaps, at a cost for each directory; for whoever may replace a
                                 // copy
    bool knows_kernel;
    bool wsl;
    const char *kernel_module;
    const char *cache; // empty if there is none, or if it is too large to keep
    size_t cache_size;
    bool cache_stays_on_disk;
    enum shim_platform defaults_platform;
    const char *lib_token;
    struct shim_strings default_directories;
    const struct shim_own_loader *own_loaders;
    const char *c_library; // the loader of the one whose symbol versions were read last
    struct shim_strings c_library_versions;
    struct shim_fruitless_searches fruitless; // searches that met no file at all, one for each name
};

// The version of NVIDIA's kernel module, or NULL if none is loaded.
const char *shim_kernel_module(struct shim_machine *machine);
bool shim_on_wsl(struct shim_machine *machine);

// The remembered values of a variable, split at any of the separators.
struct shim_strings shim_remembered(const struct shim_machine *machine, const char *name,
                                    const char *separators);
// The directories of CUDASHIM_PATH.
struct shim_strings shim_own_path(const struct shim_machine *machine);

const char *shim_processor_name(enum shim_platform platform);
// The directories that the loader tries last.
const struct shim_strings *shim_default_directories(struct shim_machine *machine,
                                                    enum shim_platform platform);
// What the loader puts for $LIB.
const char *shim_lib_token(struct shim_machine *machine, enum shim_platform platform);
// The path that the loader's cache has for the name, or NULL.
const char *shim_cached_path(struct shim_machine *machine, enum shim_platform platform, const char *name);
// The same for a cache of any size, which is not kept.
const char *shim_path_in_cache(struct shim_arena *arena, const char *cache, enum shim_platform platform,
                               const char *name);
// The program's loader, or NULL if it searches as the system's does. The program may be NULL.
const struct shim_own_loader *shim_own_loader(struct shim_machine *machine,
                                              const struct shim_object *program);

#endif

// A CMake build: as its folder shows it, or as CMake describes it while it configures.
#ifndef INPUTS_CMAKE_BUILD_H
#define INPUTS_CMAKE_BUILD_H

#include "inputs/build_rules.h"
#include "inputs/cmake_cache.h"
#include "inputs/toolkit.h"

struct build {
    struct shim_arena *arena;
    const char *folder; // here and now
    const char *cache_file;
    struct cmake_cache cache;
    struct build_rules rules;
    bool has_rules;                     // false if CMake gave up before it wrote them
    const char *first_left_out;         // a file of rules that is unreadable or past the limits, or NULL
    struct toolkit toolkit;             // the compiler's
    const char *asked_compiler;         // the cache's CMAKE_CUDA_COMPILER, or NULL
    struct architectures nvcc_supports; // none, unless CMake has asked nvcc
};
SHIM_LIST(builds, const struct build);

// Returns NULL, or why the cache cannot be read.
const char *read_build_folder(struct shim_arena *arena, const char *folder, const char *cache_file,
                              struct build *build);
// Fills `rules` from the generated files.
void read_build_rules(struct build *build);
// The lines that cmake/facts.cmake writes. Each part of them is a build of which little is known.
struct builds builds_in_facts(struct shim_arena *arena, const char *folder, const struct shim_strings *lines);

// Its version is what CMake found it to be, if the cache tells, and otherwise what its files say.
struct toolkit compiler_in(const struct cmake_cache *cache);
// Visual Studio ignores CMAKE_CUDA_COMPILER. CMake overwrites it when it has learnt which nvcc is run.
bool knows_compiler(const struct cmake_cache *cache);
// What follows cuda= in the -T option: a version or a toolkit's folder. NULL if there is none.
const char *cuda_of_toolset(const struct cmake_cache *cache);

#endif

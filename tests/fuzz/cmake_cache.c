// CMakeCache.txt and the build rules beside it; pyvenv.cfg goes through the same lines and values.
#include "fuzz.h"

#include "inputs/build_rules.h"
#include "inputs/cmake_cache.h"
#include "inputs/text_file.h"

static void try_input(struct shim_arena *arena, const char *data, size_t size)
{
    struct shim_strings lines = lines_of(arena, data);
    FOR_EACH (const char, line, lines)
        assert(*line && !strpbrk(line, "\r\n") && strlen(line) <= size);
    value_in(arena, &lines, "home");
    struct cmake_cache cache;
    parse_cmake_cache(arena, &lines, &cache);
    const char *libraries = cached_path(&cache, "CUDA_LIBRARIES");
    assert(!libraries || strchr(cache_entry(&cache, "CUDA_LIBRARIES"), '='));
    struct build_rules rules = {.arena = arena};
    parse_link_setting(&rules, "CMakeCache.txt", "CUDA_LIBRARIES", libraries);
    add_architectures_in_list(arena, &rules.architectures, cached(&cache, "CMAKE_CUDA_ARCHITECTURES"));
    parse_ninja(&rules, "build.ninja", &lines);
    parse_vcxproj(&rules, "app.vcxproj", &lines);
    parse_link_command(&rules, "app.dir/link.txt", &lines);
}

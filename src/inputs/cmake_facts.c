// What cmake/facts.cmake tells of a configuration under way, put as a finished build folder would show it.
#include "inputs/cmake_build.h"

#include "base/text.h"

#define END_OF_PART "END"

// A link item that is only a name reaches the linker as an option, or with Microsoft's ending.
static const char *as_link_word(const struct build *build, const char *item)
{
    if (*item == '-' || strpbrk(item, "/\\."))
        return item;
    return shim_format(build->arena, build->cache.from_windows ? "%s.lib" : "-l%s", item);
}

static void add_link(struct build *build, const struct cmake_cache *link)
{
    struct shim_arena *arena = build->arena;
    struct shim_strings words = shim_split(arena, cached(link, "LINKED_ITEMS"), ";");
    const char *runtime = cached(link, "ADDED_RUNTIME");
    if (matches_any_case(arena, "shared|static", runtime)) {
        shim_push(arena, &words, "cudadevrt");
        shim_push(arena, &words, matches_any_case(arena, "shared", runtime) ? "cudart" : "cudart_static");
    }
    FOR_EACH (const char, word, words)
        words.items[word_at] = as_link_word(build, word);
    parse_link_setting(&build->rules, NULL, cached(link, "TARGET"),
                       shim_format(arena, "%s;", shim_join(arena, &words, ";")));
}

static void add_compilation(struct build *build)
{
    static const char *const flags[] = {"CMAKE_CUDA_FLAGS", "CUDA_NVCC_FLAGS"};
    struct cmake_cache *cache = &build->cache;
    struct architectures *used = &build->rules.architectures;
    add_architectures_in_list(build->arena, used, cached(cache, "CMAKE_CUDA_ARCHITECTURES"));
    for (size_t i = 0; i < COUNT(flags); i++) {
        add_architectures_in_flags(used, cached(cache, flags[i]));
        // libtorch has added its own list by now, so these are no longer the user's setting.
        if (cache->libtorch)
            set_entry(cache, flags[i], NULL);
    }
    add_architectures_in_flags(&build->nvcc_supports, cached(cache, "NVCC_LISTING"));
}

static struct build *build_of(const char *folder, const struct cmake_cache *cache)
{
    struct shim_arena *arena = cache->arena;
    struct build build = {arena, folder, .cache = *cache, .rules = {.arena = arena}};
    // CMake tells nothing of other projects.
    build.cache.uses_cuda = true;
    build.asked_compiler = cached_path(cache, "ASKED_COMPILER");
    if (!knows_compiler(cache))
        set_entry(&build.cache, "CMAKE_CUDA_COMPILER", NULL);
    build.toolkit = compiler_in(&build.cache);
    add_compilation(&build);
    return KEEP(arena, struct build, &build);
}

struct builds builds_in_facts(struct shim_arena *arena, const char *folder, const struct shim_strings *lines)
{
    struct builds builds = {0};
    struct build *latest = NULL;
    struct shim_strings part = {0};
    FOR_EACH (const char, line, *lines) {
        if (!shim_equal(line, END_OF_PART)) {
            shim_push(arena, &part, line);
            continue;
        }
        struct cmake_cache cache;
        (void)parse_cmake_cache(arena, &part, &cache);
        part = (struct shim_strings){0};
        if (latest && cached(&cache, "TARGET")) {
            add_link(latest, &cache);
        } else {
            latest = build_of(folder, &cache);
            shim_push(arena, &builds, latest);
        }
    }
    return builds;
}

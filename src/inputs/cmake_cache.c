#include "inputs/cmake_cache.h"

#include "base/text.h"
#include "inputs/text_file.h"

#define X86_TOOL "*/hostx86/x86/*|*/hostx64/x86/*|*/vc/bin/cl.exe|*/i686-*"
#define X86_FLAG "-m32|-m32 *|* -m32|* -m32 *"
#define X86_MACHINE "*machine:x86|*machine:x86 *"

static const struct {
    const char *key;
    const char *pattern;
} signs_of_32_bits[] = {
    {"CMAKE_GENERATOR_PLATFORM", "win32|win32,*|x86"},
    {"CMAKE_VS_PLATFORM_NAME", "win32"},
    {"CMAKE_EXE_LINKER_FLAGS", X86_MACHINE},
    {"CMAKE_SHARED_LINKER_FLAGS", X86_MACHINE},
    {"CMAKE_C_COMPILER", X86_TOOL},
    {"CMAKE_CXX_COMPILER", X86_TOOL},
    {"CMAKE_LINKER", X86_TOOL},
    {"CMAKE_C_FLAGS", X86_FLAG},
    {"CMAKE_CXX_FLAGS", X86_FLAG},
    {"CMAKE_SIZEOF_VOID_P", "4"},
};

bool matches_any_case(struct shim_arena *arena, const char *pattern, const char *text)
{
    return text && shim_match(pattern, shim_lower_case(arena, text));
}

// The exact spelling goes first: one cache may have both CUDA_CUDART_LIBRARY and CUDA_cudart_LIBRARY.
static const char *line_of(const struct cmake_cache *cache, const char *key)
{
    const char *found = NULL;
    FOR_EACH (const char, line, cache->lines)
        if (shim_starts_with_any_case(line, key) && strcspn(line, ":= \t") == strlen(key) &&
            strchr(line, '=') && (!found || shim_starts_with(line, key) || !shim_starts_with(found, key)))
            found = line;
    return found;
}

static const char *value_of(const struct cmake_cache *cache, const char *key)
{
    const char *line = line_of(cache, key);
    return value_in(cache->arena, &(struct shim_strings){.items = &line, .count = line != NULL}, key);
}

bool search_failed(const struct cmake_cache *cache, const char *key)
{
    return matches_any_case(cache->arena, "notfound|*-notfound", value_of(cache, key));
}

const char *cached(const struct cmake_cache *cache, const char *key)
{
    const char *value = value_of(cache, key);
    return value && *value && !search_failed(cache, key) ? value : NULL;
}

const char *cached_path(const struct cmake_cache *cache, const char *key)
{
    const char *value = cached(cache, key);
    return value && cache->from_windows ? shim_replace(cache->arena, value, "\\", "/") : value;
}

const char *cache_entry(const struct cmake_cache *cache, const char *key)
{
    const char *value = value_of(cache, key);
    return value ? shim_format(cache->arena, "%.*s=%s", (int)strlen(key), line_of(cache, key), value) : key;
}

void set_entry(struct cmake_cache *cache, const char *key, const char *value)
{
    shim_push(cache->arena, &cache->lines,
              shim_format(cache->arena, "%s:INTERNAL=%s", key, value ? value : ""));
}

static const char *find_sign_of_32_bits(const struct cmake_cache *cache)
{
    const char *platform = cached(cache, "CMAKE_GENERATOR_PLATFORM");
    platform = platform ? platform : cached(cache, "CMAKE_VS_PLATFORM_NAME");
    if (platform ? matches_any_case(cache->arena, "x64*|arm64*", platform)
                 : shim_equal(cached(cache, "CMAKE_SIZEOF_VOID_P"), "8"))
        return NULL;
    // Until 2019, a generator whose name did not end in "Win64" was for 32 bits.
    if (!platform &&
        matches_any_case(cache->arena, "visual studio * 200[0-9]|visual studio * 201[0-7]", cache->generator))
        return cache_entry(cache, "CMAKE_GENERATOR");
    for (size_t i = 0; i < COUNT(signs_of_32_bits); i++)
        if (matches_any_case(cache->arena, signs_of_32_bits[i].pattern,
                             cached_path(cache, signs_of_32_bits[i].key)))
            return cache_entry(cache, signs_of_32_bits[i].key);
    return NULL;
}

static const char *find_libtorch(const struct cmake_cache *cache)
{
    static const char below_prefix[] = "/share/cmake/Torch";
    const char *path = cached_path(cache, "Torch_DIR");
    if (!path)
        return cached_path(cache, "TORCH_INSTALL_PREFIX");
    size_t length = strlen(path) - shim_ends_with(path, "/");
    size_t below = strlen(below_prefix);
    if (length > below && shim_starts_with_any_case(path + length - below, below_prefix))
        length -= below;
    return shim_copy_part(cache->arena, path, length);
}

bool parse_cmake_cache(struct shim_arena *arena, const struct shim_strings *lines, struct cmake_cache *cache)
{
    bool has_entry = false;
    *cache = (struct cmake_cache){arena, .lines = *lines};
    FOR_EACH (const char, line, *lines) {
        const char *type = line + strcspn(line, ":=");
        if (strchr("#/", *line) || *type != ':')
            continue;
        has_entry = has_entry || matches_any_case(arena,
                                                  ":internal*=*|:static*=*|:bool*=*|:string*=*|:path*=*|"
                                                  ":filepath*=*|:uninitialized*=*",
                                                  type);
        cache->uses_cuda |= shim_starts_with_any_case(line, "CUDA_") ||
                            shim_starts_with_any_case(line, "CUDAToolkit_") ||
                            shim_starts_with_any_case(line, "CMAKE_CUDA_");
    }
    cache->uses_cuda |= matches_any_case(arena, "*cuda=*", cached(cache, "CMAKE_GENERATOR_TOOLSET"));
    cache->generator = cached(cache, "CMAKE_GENERATOR");
    cache->for_visual_studio = matches_any_case(arena, "visual studio *", cache->generator);
    cache->from_windows = cache->for_visual_studio || matches_any_case(arena, "nmake *", cache->generator) ||
                          matches_any_case(arena, "[a-z]:*", cached(cache, "CMAKE_CACHEFILE_DIR")) ||
                          matches_any_case(arena, "*.exe", cached(cache, "CMAKE_COMMAND"));
    cache->folder = cached_path(cache, "CMAKE_CACHEFILE_DIR");
    cache->source = cached_path(cache, "CMAKE_HOME_DIRECTORY");
    cache->libtorch = find_libtorch(cache);
    cache->sign_of_32_bits = find_sign_of_32_bits(cache);
    return has_entry;
}

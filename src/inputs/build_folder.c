// Reads a CMake build folder.
#include "inputs/cmake_build.h"

#include "base/text.h"
#include "finder/discovery.h"
#include "inputs/text_file.h"

// CMake keeps these under its own version, such as 3.28.0-msvc1. Beside that folder are those of the CMakes
// that came before, and Visual Studio's rule folders, whose hexadecimal names may start with a digit too.
static struct shim_strings compiler_record(const struct build *build)
{
    struct shim_arena *arena = build->arena;
    const char *major = cached(&build->cache, "CMAKE_CACHE_MAJOR_VERSION");
    const char *minor = cached(&build->cache, "CMAKE_CACHE_MINOR_VERSION");
    const char *patch = cached(&build->cache, "CMAKE_CACHE_PATCH_VERSION");
    const char *version = major && minor && patch
                              ? shim_format(arena, "%u.%u.%u", shim_leading_number(major),
                                            shim_leading_number(minor), shim_leading_number(patch))
                              : "[0-9]*.[0-9]*";
    struct shim_strings lines = {0};
    struct shim_strings files =
        shim_expand(arena, build->folder,
                    shim_format(arena, "CMakeFiles/%s|%s-*/CMakeCUDACompiler.cmake", version, version), "");
    FOR_EACH (const char, file, files)
        if (read_lines(arena, file, &lines))
            break;
    return lines;
}

// The value of a set(KEY "VALUE"), or NULL.
static const char *recorded(struct shim_arena *arena, const struct shim_strings *record, const char *key)
{
    const char *start = shim_format(arena, "set(%s \"", key);
    FOR_EACH (const char, line, *record)
        if (shim_starts_with(line, start) && line[strlen(start)] != '"')
            return shim_copy_part(arena, line + strlen(start), strcspn(line + strlen(start), "\""));
    return NULL;
}

static struct toolkit find_compiler(struct build *build)
{
    // The record hides the cache, as it does when CMake reads it.
    static const char *const keys[] = {"CMAKE_CUDA_COMPILER", "CMAKE_CUDA_COMPILER_ID",
                                       "CMAKE_CUDA_COMPILER_VERSION"};
    struct shim_strings record = compiler_record(build);
    build->asked_compiler = cached_path(&build->cache, "CMAKE_CUDA_COMPILER");
    for (size_t i = 0; i < COUNT(keys); i++) {
        const char *value = recorded(build->arena, &record, keys[i]);
        if (value)
            set_entry(&build->cache, keys[i], value);
    }
    struct toolkit toolkit = compiler_in(&build->cache);
    // The toolkit may have been upgraded in place since CMake asked it.
    struct toolkit today = toolkit_of_nvcc(build->arena, toolkit.nvcc);
    return today.version ? today : toolkit;
}

// Returns NULL, or why the cache cannot be read.
static const char *read_cache(struct build *build)
{
    struct shim_arena *arena = build->arena;
    const char *path = build->cache_file;
    struct shim_strings lines;
    if (!read_lines(arena, path, &lines))
        return shim_format(
            arena,
            "cannot read '%s': it is unreadable, not UTF-8 text, or too large for a CMake cache; "
            "check its permissions, or let CMake write it again",
            path);
    if (!parse_cmake_cache(arena, &lines, &build->cache))
        return shim_format(
            arena,
            "cannot read '%s': it is no CMake cache, having no KEY:TYPE=VALUE line; delete it, "
            "and configure the project again",
            path);
    return NULL;
}

const char *read_build_folder(struct shim_arena *arena, const char *folder, const char *cache_file,
                              struct build *build)
{
    *build = (struct build){arena, shim_os_real_path(arena, folder), .cache_file = cache_file};
    const char *refusal = read_cache(build);
    if (refusal)
        return refusal;
    read_build_rules(build);
    build->toolkit = find_compiler(build);
    return NULL;
}

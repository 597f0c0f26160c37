// Whether the compiler, the libraries and libtorch are of one toolkit.
#include "report/builds/build.h"

#include "base/text.h"

// CMake looks for many more, which few projects link.
static const char *const toolkit_libraries[] = {
    "CUDA_CUDART",           "CUDA_CUDART_LIBRARY", "CUDA_cudart_LIBRARY",    "CUDA_cudart_static_LIBRARY",
    "CUDA_cublas_LIBRARY",   "CUDA_cufft_LIBRARY",  "CUDA_curand_LIBRARY",    "CUDA_cusolver_LIBRARY",
    "CUDA_cusparse_LIBRARY", "CUDA_nvrtc_LIBRARY",  "CUDA_nvJitLink_LIBRARY",
};

const char *unfound_library(const struct build *build)
{
    for (size_t i = 0; i < COUNT(toolkit_libraries); i++)
        if (search_failed(&build->cache, toolkit_libraries[i]))
            return toolkit_libraries[i];
    return NULL;
}

static const char *version_of(const struct build *build, const char *key)
{
    const char *library = cached_path(&build->cache, key);
    return library ? toolkit_version_of_library(build->arena, library) : NULL;
}

const char *stray_library(const struct build *build)
{
    for (size_t i = 0; i < COUNT(toolkit_libraries); i++)
        if (releases_differ(version_of(build, toolkit_libraries[i]), build->toolkit.version))
            return toolkit_libraries[i];
    return NULL;
}

static void explain_visual_studios_choice(const struct build *build, struct problem *problem)
{
    struct shim_arena *arena = build->arena;
    if (!build->cache.for_visual_studio)
        return;
    if (build->asked_compiler && !shim_equal_any_case(build->asked_compiler, build->toolkit.nvcc))
        add_evidence(arena, problem, "ignored",
                     shim_format(arena, "CMAKE_CUDA_COMPILER=%s", build->asked_compiler));
    add_evidence(
        arena, problem, "cause",
        "Visual Studio takes its nvcc from -T cuda=..., or else the newest, and ignores CMAKE_CUDA_COMPILER");
}

void judge_mixed_toolkits(const struct build *build, struct flaws *flaws)
{
    struct shim_arena *arena = build->arena;
    const char *prefixes = cached(&build->cache, "CMAKE_PREFIX_PATH");
    for (size_t i = 0; i < COUNT(toolkit_libraries); i++) {
        const char *version = version_of(build, toolkit_libraries[i]);
        if (!releases_differ(version, build->toolkit.version))
            continue;
        const char *headline =
            shim_format(arena, "the compiler is from CUDA %s, but the libraries are from CUDA %s",
                        build->toolkit.version, version);
        struct problem *problem = add_toolkit_flaw(
            build, flaws, (struct flaw){.problem = {KIND_MIXED_TOOLKITS, .headline = headline}});
        add_evidence(arena, problem, "nvcc", describe_toolkit(arena, &build->toolkit));
        add_evidence(arena, problem, "cache", cache_entry(&build->cache, toolkit_libraries[i]));
        explain_visual_studios_choice(build, problem);
        if (prefixes)
            add_evidence(arena, problem, "risk",
                         "a toolkit on CMAKE_PREFIX_PATH is searched first; keep others off it");
    }
}

void judge_torch_toolkit(const struct build *build, struct flaws *flaws)
{
    struct shim_arena *arena = build->arena;
    struct flaw flaw = {.problem = torch_toolkit_problem(arena, build->cache.libtorch, &build->toolkit)};
    if (!flaw.problem.kind)
        return;
    // With libraries of two toolkits, another libtorch would be half a cure.
    if (!stray_library(build))
        flaw.problem.alternative = commented(
            arena, shim_format(arena, "point Torch_DIR at a libtorch for CUDA %u, in a new build folder",
                               shim_leading_number(build->toolkit.version)));
    add_toolkit_flaw(build, flaws, flaw);
}

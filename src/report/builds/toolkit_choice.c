// The one toolkit that a build should use, and how to say so to CMake. Every flaw that comes of the wrong
// toolkit has this same cure, so that following one warning never draws another.
#include "report/builds/build.h"

#include "base/text.h"
#include "inputs/libtorch_build.h"
#include "os/os.h"

static bool is_here(struct shim_arena *arena, const char *path)
{
    return path && shim_os_is_absolute(path) && shim_exists(arena, path);
}

// With no root, the user has to install one.
static struct toolkit toolkit_to_use(const struct build *build)
{
    struct shim_arena *arena = build->arena;
    const char *libtorch = build->cache.libtorch;
    unsigned major = libtorch ? libtorch_cuda_major(arena, libtorch) : 0;
    const char *stray = stray_library(build);
    struct toolkit of_libraries =
        stray ? toolkit_of_library(arena, cached_path(&build->cache, stray)) : (struct toolkit){0};
    // Left to itself, Visual Studio takes the newest that it has, which nobody chose.
    bool was_chosen = !build->cache.for_visual_studio || cuda_of_toolset(&build->cache);
    const struct toolkit by_preference[] = {was_chosen ? build->toolkit
                                                       : toolkit_of_nvcc(arena, build->asked_compiler),
                                            of_libraries, build->toolkit};
    // Another machine's toolkits have to be taken on trust.
    bool can_look = is_here(arena, build->toolkit.nvcc);
    for (size_t i = 0; i < COUNT(by_preference); i++) {
        struct toolkit toolkit = by_preference[i];
        if (toolkit.version && (!can_look || is_here(arena, toolkit.nvcc)) &&
            (!major || major == shim_leading_number(toolkit.version)))
            return toolkit;
    }
    struct toolkit installed = can_look ? find_toolkit(arena, major) : (struct toolkit){0};
    return installed.root ? installed : (struct toolkit){.version = shim_format(arena, "%u", major)};
}

static const char *compiler_option(const struct build *build, struct toolkit toolkit)
{
    struct shim_arena *arena = build->arena;
    if (build->cache.for_visual_studio)
        return toolset_option(build, as_toolset(arena, toolkit));
    const char *unknown = build->cache.from_windows ? "DIR/bin/nvcc.exe" : "DIR/bin/nvcc";
    return definition(build, "CMAKE_CUDA_COMPILER", toolkit.root ? toolkit.nvcc : unknown);
}

struct problem *add_toolkit_flaw(const struct build *build, struct flaws *flaws, struct flaw flaw)
{
    struct shim_arena *arena = build->arena;
    struct toolkit toolkit = toolkit_to_use(build);
    const char *root = toolkit.root ? toolkit.root : "DIR";
    struct new_folder folder = {
        .suffix = shim_format(arena, "cuda%u", shim_leading_number(toolkit.version)),
        .toolkit = shim_format(arena, "%s%s%s", compiler_option(build, toolkit),
                               definition(build, "CUDAToolkit_ROOT", root),
                               definition(build, "CUDA_TOOLKIT_ROOT_DIR", root)),
        .remark = toolkit.root ? NULL : shim_format(arena, "DIR is a CUDA %s toolkit", toolkit.version)};
    flaw.problem.fix = configure_anew(build, folder);
    flaw.advice =
        shim_format(arena, "in a new build folder, %s%s%sconfigure with%s", folder.remark ? "where " : "",
                    folder.remark ? folder.remark : "", folder.remark ? ", " : "",
                    in_shell_of(arena, system_of_build(build), folder.toolkit));
    return add_flaw(build, flaws, flaw);
}

// What a libtorch asks of the toolkit that a project is built with.
#include "report/checks.h"

#include "base/text.h"
#include "inputs/libtorch_build.h"
#include "report/builds/toolkit.h"

struct problem nvtoolsext_problem(struct shim_arena *arena, const char *libtorch,
                                  const struct toolkit *toolkit)
{
    struct problem problem = {
        KIND_BUILD_NEEDS_NVTOOLSEXT, "nvToolsExt",
        .headline = shim_format(
            arena, "%s needs nvToolsExt, and %s", libtorch ? "building with this libtorch" : "this build",
            has_nvtoolsext(arena, toolkit->root) ? "does not find the toolkit's" : "the toolkit has none")};
    if (libtorch)
        add_evidence(arena, &problem, "needs", libtorch);
    if (toolkit->nvcc)
        add_evidence(arena, &problem, "nvcc", describe_toolkit(arena, toolkit));
    return problem;
}

struct problem torch_toolkit_problem(struct shim_arena *arena, const char *libtorch,
                                     const struct toolkit *toolkit)
{
    unsigned major = libtorch && toolkit->version ? libtorch_cuda_major(arena, libtorch) : 0;
    if (!major || major == shim_leading_number(toolkit->version))
        return (struct problem){0};
    struct problem problem = {
        KIND_LIBTORCH_TOOLKIT, "cudart",
        .headline = shim_format(arena, "libtorch was built with CUDA %u, but the toolkit is CUDA %s", major,
                                toolkit->version)};
    add_evidence(arena, &problem, "needs", libtorch);
    add_evidence(arena, &problem, "nvcc", describe_toolkit(arena, toolkit));
    add_evidence(arena, &problem, "risk", "code that calls CUDA itself loads a second runtime");
    return problem;
}

static void check_against(const struct examination *examination, const char *prefix,
                          const struct toolkit *toolkit)
{
    struct shim_arena *arena = examination->arena;
    struct report *report = examination->report;
    const char *configure =
        shim_format(arena, "cmake -S . -B build -DCMAKE_PREFIX_PATH=%s", pasted(arena, prefix));
    if (libtorch_asks_for_nvtoolsext(arena, prefix) == ANSWER_YES && !has_nvtoolsext(arena, toolkit->root) &&
        !has_nvtoolsext(arena, prefix) &&
        !has_nvtoolsext(arena, shim_os_variable(arena, "NVTOOLSEXT_PATH"))) {
        struct problem problem = nvtoolsext_problem(arena, prefix, toolkit);
        problem.needed_by = prefix;
        problem.fix = shim_format(arena, "cudashim run --build %s", configure);
        problem.alternative = shim_format(arena, "%s -DCMAKE_PROJECT_INCLUDE=%s", configure,
                                          pasted(arena, examination->installation->inject_file));
        add_problem(report, problem);
    }
    struct problem problem = torch_toolkit_problem(arena, prefix, toolkit);
    if (!problem.kind)
        return;
    unsigned major = libtorch_cuda_major(arena, prefix);
    struct toolkit fit = find_toolkit(arena, major);
    const char *root = fit.root ? pasted(arena, fit.root) : "DIR";
    problem.needed_by = prefix;
    // On Windows, CMake's default generator is Visual Studio's.
    const char *compiler = libtorch_has_cuda_for_windows(arena, prefix)
                               ? shim_format(arena, "-T cuda=%s", pasted(arena, as_toolset(arena, fit)))
                               : shim_format(arena, "-DCMAKE_CUDA_COMPILER=%s",
                                             fit.root ? pasted(arena, fit.nvcc) : "DIR/bin/nvcc");
    problem.fix = shim_format(arena, "%s -DCUDAToolkit_ROOT=%s -DCUDA_TOOLKIT_ROOT_DIR=%s %s", configure,
                              root, root, compiler);
    if (!fit.root)
        problem.fix = shim_format(
            arena, "%s  %s", problem.fix,
            commented(arena, shim_format(arena, "after installing a CUDA %u toolkit in DIR", major)));
    problem.alternative = commented(
        arena, shim_format(arena, "take a libtorch for CUDA %u", shim_leading_number(toolkit->version)));
    add_problem(report, problem);
}

void check_libtorch(const struct examination *examination)
{
    struct shim_arena *arena = examination->arena;
    const char *prefix = shim_os_real_path(arena, examination->input->path);
    if (!libtorch_has_cuda(arena, prefix))
        return;
    bool for_windows = libtorch_has_cuda_for_windows(arena, prefix);
    struct toolkit toolkit = find_toolkit(arena, 0);
    if (toolkit.nvcc && for_windows == shim_ends_with(toolkit.nvcc, ".exe"))
        check_against(examination, prefix, &toolkit);
    else
        add_note(examination->report,
                 shim_format(arena, "building with this libtorch takes a CUDA toolkit%s, and none is here%s",
                             for_windows ? " for Windows" : "",
                             libtorch_asks_for_nvtoolsext(arena, prefix) == ANSWER_YES
                                 ? "; with one that has no nvToolsExt, use `cudashim run --build`"
                                 : ""));
}

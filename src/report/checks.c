#include "report/checks.h"

#include "base/text.h"

static bool uses_cuda(const struct examination *examination)
{
    FOR_EACH (const struct solution, solution, examination->solutions)
        FOR_EACH (const struct prediction, prediction, solution->before)
            if (prediction->uses_cuda)
                return true;
    return false;
}

void check_input(struct examination *examination)
{
    enum input_kind kind = examination->input->kind;
    examination->report->system = examination->engine->system;
    take_stock(examination);
    if (kind == INPUT_BUILD_FOLDER)
        check_build_folder(examination);
    if (kind == INPUT_BUILD_FOLDER && !examination->input->has_code)
        return;
    // What was built need not be for the system that it was built on.
    examination->report->system = examination->engine->system;
    check_launchers(examination);
    check_libraries(examination);
    check_mixtures(examination);
    check_hidden_copies(examination);
    if (kind == INPUT_LIBTORCH)
        check_libtorch(examination);
    if (kind == INPUT_MACHINE)
        check_toolkit(examination);
    if (examination->engine->platform == SHIM_HOST_PLATFORM && kind != INPUT_BUILD_FOLDER &&
        (kind != INPUT_COMMAND || uses_cuda(examination)) && !examination->target.has_named_gpus)
        check_driver(examination);
    check_gpu_code(examination);
}

const char *located(struct shim_arena *arena, const struct shim_candidate *candidate)
{
    return shim_format(arena, "%s  (%s)", shown(arena, candidate->module.path), candidate->origin);
}

// Doctor on a CMake build folder.
#include "report/checks.h"

#include "base/text.h"
#include "report/builds/build.h"

void check_build_folder(struct examination *examination)
{
    struct shim_arena *arena = examination->arena;
    struct report *report = examination->report;
    struct build build;
    examination->refusal =
        read_build_folder(arena, examination->input->path, examination->input->cache, &build);
    if (examination->refusal)
        return;
    report->system = system_of_build(&build);
    report->has_cuda |= build.cache.uses_cuda;
    const char *configure = commented(arena, "configure and build it, then ask again");
    if (build.first_left_out)
        add_doubt(report,
                  shim_format(arena, "not every link was checked: %s is unreadable, or past doctor's limits",
                              build.first_left_out),
                  commented(arena, "build it, then name the programs that it makes"));
    if (!build.has_rules)
        add_doubt(report,
                  "what the build links is not known: CMake has written no rules here, as when it stops with "
                  "an error",
                  configure);
    if (build.asked_compiler && !knows_compiler(&build.cache) && !cuda_of_toolset(&build.cache))
        add_doubt(report,
                  "which nvcc Visual Studio runs is not known: it ignores CMAKE_CUDA_COMPILER, and CMake has "
                  "recorded "
                  "none here",
                  configure);
    // In a 32-bit build, every failed search follows from that one cause.
    if (!is_32_bit(&build))
        check_libraries_to_link(examination, &build);
    struct flaws flaws = flaws_of(&build);
    FOR_EACH (struct flaw, flaw, flaws) {
        flaw->problem.needed_by = build.cache_file;
        if (!shim_equal(flaw->advice, uncommented(flaw->problem.fix)))
            add_evidence(arena, &flaw->problem, "advice", flaw->advice);
        add_problem(report, flaw->problem);
    }
}

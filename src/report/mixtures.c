// What goes wrong even with every library in place.
#include "report/checks.h"

#include "base/text.h"

unsigned cuda_major_needed(const struct examination *examination, const char **needed_by)
{
    unsigned newest = 0;
    FOR_EACH (const struct solution, solution, examination->solutions) {
        FOR_EACH (const struct prediction, prediction, solution->after) {
            struct majors majors = majors_in(prediction);
            if (majors.newest > newest && needed_by)
                *needed_by = majors.needers[majors.newest]->real->path;
            newest = majors.newest > newest ? majors.newest : newest;
        }
    }
    return newest;
}

static void check_majors(const struct examination *examination, const struct prediction *prediction)
{
    struct shim_arena *arena = examination->arena;
    struct majors majors = majors_in(prediction);
    if (majors.count < 2)
        return;
    struct problem problem = {KIND_TWO_CUDA_MAJORS, "libcudart.so",
                              .needed_by = majors.needers[majors.newest]->real->path};
    unsigned older = 0;
    for (unsigned major = 0; major <= majors.newest; major++) {
        if (!majors.needers[major])
            continue;
        add_evidence(
            arena, &problem, "needs",
            shim_format(arena, "CUDA %u: %s", major, shown(arena, majors.needers[major]->real->path)));
        older = major < majors.newest ? major : older;
    }
    problem.headline =
        shim_format(arena, "CUDA %u and CUDA %u would be in one process, and cannot share their handles",
                    older, majors.newest);
    problem.fix = shim_format(
        arena, "# rebuild or reinstall one of them for the other's CUDA: all for %u, or all for %u", older,
        majors.newest);
    add_problem(examination->report, problem);
}

void check_mixtures(const struct examination *examination)
{
    FOR_EACH (const struct solution, solution, examination->solutions)
        FOR_EACH (const struct prediction, prediction, solution->after)
            check_majors(examination, prediction);
}

#include "report/builds/build.h"

struct problem *add_flaw(const struct build *build, struct flaws *flaws, struct flaw flaw)
{
    struct flaw *copy = KEEP(build->arena, struct flaw, &flaw);
    shim_push(build->arena, flaws, copy);
    return &copy->problem;
}

struct flaws flaws_of(const struct build *build)
{
    struct flaws flaws = {0};
    judge_word_size(build, &flaws);
    judge_mixed_toolkits(build, &flaws);
    judge_torch_toolkit(build, &flaws);
    judge_runtimes(build, &flaws);
    judge_architectures(build, &flaws);
    return flaws;
}

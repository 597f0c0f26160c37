#include "report/builds/warnings.h"

#include "base/shells.h"
#include "base/text.h"
#include "report/builds/build.h"

static const char *warning_of(struct shim_arena *arena, const struct flaw *flaw)
{
    const struct problem *problem = &flaw->problem;
    struct shim_strings lines = {0};
    shim_push(arena, &lines,
              shim_format(arena, "%s:%s", kind_name(problem->kind), flaw->topic ? flaw->topic : ""));
    shim_push(arena, &lines, shim_format(arena, " cudashim: %s", problem->headline));
    FOR_EACH (const struct evidence, evidence, problem->evidence)
        shim_push(arena, &lines, shim_format(arena, "   %s: %s", evidence->label, evidence->text));
    shim_push(arena, &lines,
              shim_format(arena, "   fix: %s%s%s", flaw->advice, problem->alternative ? "; or " : "",
                          problem->alternative ? uncommented(problem->alternative) : ""));
    FOR_EACH (const char, line, lines)
        lines.items[line_at] = printable(arena, line, false);
    return shim_join(arena, &lines, "\n");
}

struct shim_strings warnings_about(const struct build *build)
{
    struct shim_strings warnings = {0};
    struct flaws flaws = flaws_of(build);
    FOR_EACH (const struct flaw, flaw, flaws)
        shim_push(build->arena, &warnings, warning_of(build->arena, flaw));
    return warnings;
}

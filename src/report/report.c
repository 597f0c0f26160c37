#include "report/report.h"

#include "base/text.h"
#include "os/paths.h"

#include <assert.h>

const char *kind_name(enum problem_kind kind)
{
#define AS_ROW(kind, name) [kind] = (name),
    static const char *const names[] = {PROBLEM_KINDS(AS_ROW)};
#undef AS_ROW
    assert(kind != KIND_NONE && (size_t)kind < COUNT(names));
    return names[kind];
}

enum verdict verdict_of(const struct report *report)
{
    return report->problems.count ? VERDICT_PROBLEMS
           : report->doubts.count ? VERDICT_NOT_VERIFIED
           : report->has_cuda     ? VERDICT_HEALTHY
                                  : VERDICT_NO_CUDA;
}

const char *shown(struct shim_arena *arena, const char *path)
{
    return shim_os_native_path(arena, tidy_path(arena, path));
}

void list_library(struct report *report, struct report_library library)
{
    struct shim_arena *arena = report->arena;
    // Hundreds of modules may lead to one file by one path.
    if (!map_add(arena, &report->listed, shim_format(arena, "%s\001%s", library.name, library.path),
                 report) ||
        !map_add(arena, &report->listed,
                 shim_format(arena, "%s\002%s", library.name, shim_os_real_path(arena, library.path)),
                 report))
        return;
    library.path = shown(arena, library.path);
    shim_push(arena, &report->libraries, KEEP(arena, struct report_library, &library));
}

struct problem *add_problem(struct report *report, struct problem problem)
{
    problem.system = report->system;
    problem.library = problem.library ? problem.library : "";
    problem.needed_by = problem.needed_by ? shown(report->arena, problem.needed_by) : "";
    struct problem *copy = KEEP(report->arena, struct problem, &problem);
    FOR_EACH (const struct problem, listed, report->problems)
        if (shim_equal(listed->headline, problem.headline) &&
            shim_equal(listed->needed_by, problem.needed_by))
            return copy;
    shim_push(report->arena, &report->problems, copy);
    return copy;
}

void add_evidence(struct shim_arena *arena, struct problem *problem, const char *label, const char *text)
{
    struct evidence evidence = {label, text};
    shim_push(arena, &problem->evidence, KEEP(arena, struct evidence, &evidence));
}

void add_doubt(struct report *report, const char *reason, const char *next)
{
    struct doubt doubt = {reason, next, report->system};
    if (map_add(report->arena, &report->listed, shim_format(report->arena, "\004%s", reason), report))
        shim_push(report->arena, &report->doubts, KEEP(report->arena, struct doubt, &doubt));
}

void add_note(struct report *report, const char *text)
{
    shim_push_new(report->arena, &report->notes, text);
}

void add_driver_note(struct report *report, const char *text)
{
    add_note(report, text);
    shim_push_new(report->arena, &report->driver_notes, text);
}

bool has_problem(const struct report *report, const char *library)
{
    FOR_EACH (const struct problem, problem, report->problems)
        if (shim_equal(problem->library, library))
            return true;
    return false;
}

struct evidence_list rows_for_fix(struct shim_arena *arena, const struct problem *problem, const char *label,
                                  const char *line)
{
    struct problem rows = {0};
    struct spelling spelling = line ? spelling_for(arena, problem->system, line) : (struct spelling){0};
    if (spelling.line)
        add_evidence(arena, &rows, label, spelling.line);
    if (spelling.remark)
        add_evidence(arena, &rows, "remark", spelling.remark);
    if (spelling.in_powershell)
        add_evidence(arena, &rows, "shell",
                     shim_format(arena, "that is for cmd.exe; in PowerShell: %s", spelling.in_powershell));
    return rows.evidence;
}

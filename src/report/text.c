#include "report/report.h"

#include "base/shells.h"
#include "base/text.h"

#define RED "1;31"
#define GREEN "1;32"
#define PLAIN "0"
#define DIM "2"

struct page {
    struct shim_arena *arena;
    bool in_colour;
    struct shim_texts lines;
};

// A newline in a command is inside its quotes, and has to stay one.
static void write_row(struct page *page, const char *colour, const char *label, const char *text,
                      bool is_command)
{
    struct shim_arena *arena = page->arena;
    label = page->in_colour ? shim_format(arena, "\033[%sm%7s\033[0m", colour, label) : label;
    shim_push(arena, &page->lines,
              shim_format(arena, "%7s  %s\n", label, printable(arena, text, is_command)));
}

static void write_fix(struct page *page, const struct finding *finding, const char *label, const char *line)
{
    struct evidence_list rows = rows_for_fix(page->arena, finding, label, line);
    FOR_EACH (const struct evidence, row, rows)
        write_row(page, row_at ? DIM : GREEN, row->label, row->text, !row_at);
}

static void write_findings(struct page *page, const char *colour, const char *label,
                           const struct findings *findings)
{
    FOR_EACH (const struct finding, finding, *findings) {
        shim_push(page->arena, &page->lines, "\n");
        write_row(page, colour, label, finding->headline, false);
        FOR_EACH (const struct evidence, evidence, finding->evidence)
            write_row(page, DIM, evidence->label, evidence->text, false);
        write_fix(page, finding, "fix", finding->fix);
        write_fix(page, finding, "or", finding->alternative);
        write_fix(page, finding, "or", finding->stopgap);
    }
}

const char *causes_as_text(const struct report *report, const struct findings *maybes, bool in_colour)
{
    struct page page = {report->arena, .in_colour = in_colour};
    FOR_EACH (const char, note, report->notes)
        write_row(&page, DIM, "here", note, false);
    write_findings(&page, RED, "cause", &report->problems);
    write_findings(&page, PLAIN, "maybe", maybes);
    return shim_join(page.arena, &page.lines, "");
}

static void add_count(struct shim_arena *arena, struct shim_texts *counts, size_t count, const char *one,
                      const char *many)
{
    if (count)
        shim_push(arena, counts, shim_format(arena, "%zu %s", count, count == 1 ? one : many));
}

static const char *summary_of(struct shim_arena *arena, const struct examined *input)
{
    struct shim_texts counts = {0};
    add_count(arena, &counts, input->programs, "program", "programs");
    add_count(arena, &counts, input->packages, "package with compiled code", "packages with compiled code");
    add_count(arena, &counts, input->libraries, "library", "libraries");
    const char *what =
        shim_format(arena, "%s%s%s", input->kind, counts.count ? ": " : "", shim_join(arena, &counts, ", "));
    return *input->path ? shim_format(arena, "%s  (%s)", input->path, what)
                        : shim_format(arena, "this %s", what);
}

const char *report_as_text(const struct report *report, bool in_colour)
{
    struct shim_arena *arena = report->arena;
    struct page page = {arena, .in_colour = in_colour};
    FOR_EACH (const struct examined, input, report->examined)
        write_row(&page, DIM, "checked", summary_of(arena, input), false);
    FOR_EACH (const struct report_library, library, report->libraries)
        write_row(&page, DIM, "library",
                  shim_format(arena, "%-20s %s  (%s%s)", library->name, library->path, library->origin,
                              library->reachable ? "" : "; off the loader's path"),
                  false);
    FOR_EACH (const struct report_gpu_code, file, report->gpu_code)
        if (file->words)
            write_row(&page, DIM, "kernels",
                      shim_format(arena, "%s  (%s): %s", file->path,
                                  shim_join(arena, &file->architectures, " "), file->words),
                      false);
    FOR_EACH (const char, note, report->notes)
        write_row(&page, PLAIN, "note", note, false);
    FOR_EACH (const char, unknown, report->unknowns)
        write_row(&page, PLAIN, "unknown", unknown, false);
    write_findings(&page, RED, "problem", &report->problems);
    if (verdict_of(report) == VERDICT_HEALTHY)
        write_row(&page, GREEN, "healthy", "no problems found in what was checked", false);
    else if (verdict_of(report) == VERDICT_NO_CUDA)
        write_row(&page, PLAIN, "no CUDA",
                  "no CUDA code was found in what was checked, so there is nothing to vouch for", false);
    return shim_join(arena, &page.lines, "");
}

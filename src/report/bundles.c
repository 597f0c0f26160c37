// The launchers and hooks of a bundle. What they load is examined like anything else; this is about their own
// files.
#include "report/checks.h"

#include "inputs/launcher.h"
#include "inputs/manifest.h"
#include "os/paths.h"
#include "report/advice.h"

static void check_launcher(const struct examination *examination, const struct launcher *launcher)
{
    struct shim_arena *arena = examination->arena;
    if (examination->input->root && is_edited(arena, examination->input->root, launcher->path))
        add_doubt(examination->report,
                  shim_format(arena, "%s has been edited, and only its last line was read", launcher->path),
                  watch_command_for(examination, NULL));
    if (!launcher->damage) {
        add_note(examination->report,
                 shim_format(arena, "%s was examined as its launcher starts it: start %s",
                             shim_base_name(launcher->program), launcher->path));
        return;
    }
    const char *bundle = bundle_command_for(examination);
    add_problem(examination->report,
                (struct problem){
                    KIND_STALE_BUNDLE, .needed_by = launcher->path,
                    .headline = shim_format(arena, "the launcher %s does not start: %s", launcher->path,
                                            launcher->damage),
                    .fix = examination->bundle_verifies
                               ? bundle
                               : commented(arena, shim_format(arena, "mend the other problems, then: %s",
                                                              in_shell_of(arena, examination->engine->system,
                                                                          bundle)))});
}

void check_bundles(const struct examination *examination)
{
    struct shim_arena *arena = examination->arena;
    FOR_EACH (const struct solution, solution, examination->solutions) {
        const struct prediction *prediction = solution->before.items[0];
        if (prediction->process->launcher)
            check_launcher(examination, prediction->process->launcher);
    }
    FOR_EACH (const char, file, examination->engine->workload->outdated)
        add_doubt(
            examination->report,
            shim_format(arena,
                        "%s is from an earlier cudashim, and was examined as it will be after bundling again",
                        file),
            bundle_command_for(examination));
    if (examination->hook_refusal)
        add_doubt(examination->report, examination->hook_refusal,
                  examination->bundle_verifies
                      ? bundle_command_for(examination)
                      : run_command_for(examination, examination->engine->workload->groups.items[0], ""));
    const struct input *input = examination->input;
    const struct launcher *own =
        input->kind == INPUT_PROGRAM
            ? read_launcher(arena, launcher_path(arena, shim_os_real_path(arena, input->path)))
            : NULL;
    if (own)
        add_note(examination->report,
                 shim_format(arena, "%s was examined by itself; its bundle works only through %s",
                             input->path, own->path));
}

// The launchers of a bundle. What they load is examined like anything else; this is about the scripts.
#include "report/checks.h"

#include "inputs/launcher.h"
#include "inputs/manifest.h"
#include "os/paths.h"
#include "report/advice.h"

static void check_launcher(const struct examination *examination, const struct launcher *launcher,
                           bool stands_aside)
{
    struct shim_arena *arena = examination->arena;
    if (examination->input->root && is_edited(arena, examination->input->root, launcher->path))
        add_doubt(examination->report,
                  shim_format(arena, "%s has been edited, and only its last lines were read", launcher->path),
                  watch_command_for(examination, NULL));
    if (!launcher->damage) {
        add_note(
            examination->report,
            shim_format(arena,
                        stands_aside
                            ? "%s has changed since it was bundled and loads by itself, so %s only starts it"
                            : "%s was examined as its launcher starts it: start %s",
                        shim_base_name(launcher->program), launcher->path));
        return;
    }
    const char *bundle = bundle_command_for(examination);
    add_finding(examination->report,
                (struct finding){
                    KIND_STALE_BUNDLE, .needed_by = launcher->path,
                    .headline = shim_format(arena, "the launcher %s does not start: %s", launcher->path,
                                            launcher->damage),
                    .fix = examination->bundle_verifies
                               ? bundle
                               : commented(arena, shim_format(arena, "mend the other problems, then: %s",
                                                              in_shell_of(arena, examination->engine->system,
                                                                          bundle)))});
}

void check_launchers(const struct examination *examination)
{
    struct shim_arena *arena = examination->arena;
    FOR_EACH (const struct solution, solution, examination->solutions) {
        const struct prediction *prediction = solution->before.items[0];
        if (prediction->launch->launcher)
            check_launcher(examination, prediction->launch->launcher, !prediction->launcher);
    }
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

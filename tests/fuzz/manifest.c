#include "fuzz.h"

#include "inputs/manifest.h"
#include "inputs/text_file.h"

static void try_input(struct shim_arena *arena, const char *data, size_t size)
{
    (void)size;
    struct manifest manifest;
    struct shim_strings lines = lines_of(arena, data);
    if (parse_manifest(arena, &lines, &manifest))
        return;
    FOR_EACH (const struct record, record, manifest.records) {
        struct shim_strings steps = shim_split(arena, record->path, "/");
        assert(steps.count && !shim_listed(&steps, "") && !shim_listed(&steps, ".."));
    }
    // What was read can be written, and read again.
    const char *written = manifest_text(arena, &manifest);
    lines = lines_of(arena, written);
    const char *error = parse_manifest(arena, &lines, &manifest);
    assert(!error && shim_equal(manifest_text(arena, &manifest), written));
}

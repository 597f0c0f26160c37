#include "inputs/conda.h"

#include "finder/libraries.h"
#include "inputs/text_file.h"
#include "os/paths.h"

struct shim_strings conda_owners(struct shim_arena *arena, const char *prefix, const char *file)
{
    const char *meta = shim_path(arena, prefix, "conda-meta");
    const char *likely = shim_is_nvidias(arena, file)
                             ? "cu*-*-*.json|libcu*-*-*.json|libn*-*-*.json|n*-*-*.json"
                             : "*-*-*.json";
    struct shim_strings records = shim_os_list(arena, meta, likely);
    struct shim_strings owners = {0};
    const char *entry = shim_format(arena, "/%s\"", file);
    shim_put_in_order(&records);
    FOR_EACH (const char, record, records)
        if (shim_file_mentions(arena, shim_path(arena, meta, record), entry, LARGEST_TEXT_FILE))
            shim_push(arena, &owners, shim_copy_part(arena, record, strlen(record) - strlen(".json")));
    return owners;
}

bool conda_depends_on(struct shim_arena *arena, const char *prefix, const char *owner, const char *package)
{
    const char *record = shim_read_whole(arena, shim_format(arena, "%s/conda-meta/%s.json", prefix, owner),
                                         LARGEST_TEXT_FILE, NULL);
    const char *list = record ? strstr(record, "\"depends\"") : NULL;
    return list && strstr(shim_copy_part(arena, list, strcspn(list, "]")),
                          shim_format(arena, "\"%.*s", (int)strcspn(package, "="), package));
}

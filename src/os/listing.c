#include "os/os.h"

#include "base/text.h"

struct listing {
    struct shim_arena *arena;
    const char *pattern;
    struct shim_strings names;
};

static void keep_if_it_fits(const char *name, enum shim_file_kind kind, void *context)
{
    struct listing *listing = context;
    (void)kind;
    if (shim_match(listing->pattern, name))
        shim_push(listing->arena, &listing->names, shim_copy(listing->arena, name));
}

struct shim_strings shim_os_list(struct shim_arena *arena, const char *directory, const char *pattern)
{
    struct listing listing = {arena, .pattern = pattern};
    shim_os_visit(arena, directory, keep_if_it_fits, &listing);
    return listing.names;
}

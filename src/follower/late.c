// The follower's start. One that is not preloaded, but opened by a bundle or by activate(), puts itself ahead
// of the C library as it is loaded, and from then on is the same.
#include "base/text.h"
#include "finder/search.h"
#include "follower/follower.h"
#include "follower/interpose.h"
#include "follower/lifetime.h"
#include "resolve/bundled.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

typedef const char *late_entry(const char *bundle, int is_gpu_optional);

static const char *refusal;
static late_entry *earlier_entry;

// Returns NULL, or why this process cannot be followed. `bundle` is the directory of one, or NULL, and a
// negative number changes nothing. A bundle's follower calls this in that of any other release, so it must
// stay as it is.
FOLLOWER_EXPORT late_entry cudashim_follow_late;
const char *cudashim_follow_late(const char *bundle, int is_gpu_optional)
{
    if (earlier_entry)
        return earlier_entry(bundle, is_gpu_optional);
    take_late_options(bundle, is_gpu_optional < 0 ? follower()->is_gpu_optional : is_gpu_optional);
    return refusal;
}

// One process needs one follower. NULL if no other is loaded.
static late_entry *entry_of_earlier_follower(void)
{
    for (const struct link_map *map = follower()->link_map->l_prev; map; map = map->l_prev) {
        void *library = shim_equal(shim_base_name(map->l_name), SHIM_FOLLOWER_FILE)
                            ? find_dlopen()(map->l_name, RTLD_LAZY | RTLD_NOLOAD)
                            : NULL;
        if (library)
            return (late_entry *)true_dlsym(library, SHIM_LATE_ENTRY);
    }
    return NULL;
}

// A constructor runs under the loader's lock, so no other thread is loading a library meanwhile.
static void start_late(void)
{
    struct shim_arena arena = {0};
    const char *directory = beside_follower(&arena, "");
    if ((earlier_entry = entry_of_earlier_follower()) == NULL)
        refusal = interpose(true);
    else if (directory && shim_exists(&arena, shim_path(&arena, directory, REMEMBERED_FILE)))
        earlier_entry(directory, -1);
    if (refusal && shim_switch(&arena, "CUDASHIM_DEBUG"))
        shim_os_report(shim_format(&arena, "cudashim: this process cannot be followed: %s\n", refusal));
    shim_arena_release(&arena);
}

__attribute__((constructor)) static void start(int count, char **arguments)
{
    note_first_envp(arguments + count + 1);
    begin_following();
    if (follower()->is_late && follower()->link_map)
        start_late();
}

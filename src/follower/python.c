#include "follower/python.h"

#include "base/text.h"
#include "finder/discovery.h"
#include "follower/follower.h"
#include "resolve/sites.h"

#include <string.h>

#define SITE_ENDING "-packages"

enum {
    LARGEST_SETTINGS_FILE = 1 << 16,
    MOST_SITES = 256
};

static struct shim_strings lines_in(struct shim_arena *arena, const char *path)
{
    return shim_split(arena, shim_read_whole(arena, path, LARGEST_SETTINGS_FILE, NULL), "\r\n");
}

static void add_all(struct shim_arena *arena, struct shim_strings *sites, struct shim_strings more)
{
    FOR_EACH (const char, site, more)
        if (sites->count < MOST_SITES)
            shim_push_new(arena, sites, site);
}

static void add_prefix(struct shim_arena *arena, struct shim_strings *sites, const char *program)
{
    const char *prefix = shim_directory_of(arena, shim_directory_of(arena, program));
    add_all(arena, sites, shim_expand(arena, prefix, "lib|lib64/python3*/*" SITE_ENDING, ""));
    add_all(arena, sites, shim_expand(arena, prefix, "local/lib|lib64/python3*/*" SITE_ENDING, ""));
}

static bool shares_base_packages(struct shim_arena *arena, const char *program)
{
    struct shim_strings lines =
        lines_in(arena, shim_path(arena, shim_directory_of(arena, program), "../pyvenv.cfg"));
    FOR_EACH (const char, line, lines)
        if (shim_match("*include-system-site-packages*=*true*", shim_lower_case(arena, line)))
            return true;
    return false;
}

static void add_from_path_files(struct shim_arena *arena, struct shim_strings *sites, const char *site)
{
    struct shim_strings files = shim_os_list(arena, site, "*.pth");
    shim_put_in_order(&files);
    FOR_EACH (const char, file, files) {
        struct shim_strings lines = lines_in(arena, shim_path(arena, site, file));
        FOR_EACH (const char, line, lines) {
            struct added_paths added = paths_added_by(arena, site, line);
            if (added.directory && holds_wheels(arena, added.directory))
                shim_push(arena, &added.sites, shim_os_real_path(arena, added.directory));
            add_all(arena, sites, added.sites);
        }
    }
}

struct shim_strings python_sites(struct shim_arena *arena, const struct shim_process *process)
{
    struct shim_strings sites = {0};
    const char *program = program_as_started(arena);
    add_prefix(arena, &sites, program);
    if (shares_base_packages(arena, program))
        add_prefix(arena, &sites, shim_os_real_path(arena, program));
    add_all(arena, &sites, shim_expand(arena, "", "@PYTHONHOME/lib|lib64/python3*/*" SITE_ENDING, ""));
    // An embedded Python's program lies elsewhere, and a bundle's follower lies in a site.
    FOR_EACH (const struct shim_module, module, process->modules) {
        const char *end = strstr(module->path, SITE_ENDING "/");
        if (end)
            shim_push_new(
                arena, &sites,
                shim_copy_part(arena, module->path, (size_t)(end - module->path) + strlen(SITE_ENDING)));
    }
    FOR_EACH (const char, site, sites)
        add_from_path_files(arena, &sites, site);
    return sites;
}

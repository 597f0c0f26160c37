// The installed tree may have been moved, so the command finds the rest of it by relative paths.
#include "cli/command.h"

#include "cli/host.h"
#include "finder/discovery.h"
#include "resolve/bundled.h"

static const char *from(const char *path, const char *relative)
{
    struct shim_strings steps = shim_split(memory, relative, "/");
    FOR_EACH (const char, step, steps)
        if (!shim_match("|.", step))
            path = shim_equal(step, "..") ? shim_directory_of(memory, path) : shim_path(memory, path, step);
    return path;
}

// A wheel has the whole tree in its package, and a copy of the command that installers put among the scripts.
static const char *bin_in_wheel(const char *scripts)
{
    // From the scripts' parent: an environment or --user; the same on Windows; --target; uv's cache.
    static const char *const sites[] = {"lib|lib64/python*|pypy*/site-packages|dist-packages",
                                        "Lib/site-packages", "site-packages", ".", ".."};
    const char *parent = shim_directory_of(memory, scripts);
    for (size_t i = 0; i < COUNT(sites); i++) {
        struct shim_strings found = {0};
        if (*sites[i] == '.')
            shim_push(memory, &found, from(parent, sites[i]));
        else
            found = shim_expand(memory, parent, sites[i], "");
        // Several Pythons share one user's scripts, and may have different releases.
        FOR_EACH (const char, site, found)
            if (shim_exists(memory, from(site, "cudashim-" SHIM_VERSION ".dist-info")) &&
                shim_exists(memory, from(site, "cudashim/bin")))
                return from(site, "cudashim/bin");
    }
    return scripts;
}

const struct installation *own_installation(void)
{
    static struct installation installation;
    if (installation.prefix)
        return &installation;
    const char *command = host_own_path();
    const char *bin = shim_directory_of(memory, command);
    const char *bundle = shim_equal(shim_base_name(bin), BUNDLED_DIRECTORY) ? bin : NULL;
    if (!bundle && !shim_exists(memory, from(bin, SHIM_LIBDIR_FROM_BINDIR "/cudashim/templates")))
        bin = bin_in_wheel(bin);
    const char *libraries = from(bin, SHIM_LIBDIR_FROM_BINDIR);
    installation = (struct installation){
        .command = command,
        .bundle = bundle,
        .prefix = from(libraries, ".."),
        .libraries = libraries,
        .headers = from(bin, SHIM_INCLUDEDIR_FROM_BINDIR "/cudashim/alone"),
        .stand_ins = bundle ? bundle : from(bin, SHIM_STAND_INS_FROM_BINDIR),
        .templates = from(libraries, "cudashim/templates"),
        .inject_file = from(libraries, "cmake/cudashim/inject.cmake"),
    };
    return &installation;
}

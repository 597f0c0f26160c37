// What is particular to a Python process. No package is known by name.
#include "follower/opening.h"

#include "base/text.h"
#include "finder/discovery.h"
#include "finder/following.h"
#include "follower/ask.h"
#include "os/atomic.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#define SITE_ENDING "-packages"

static bool is_python(void)
{
    void *everything = next_dlopen(NULL, RTLD_LAZY);
    bool has_interpreter = everything && true_dlsym(everything, "Py_IsInitialized");
    if (everything)
        dlclose(everything);
    return has_interpreter;
}

// The site that the file lies in, or NULL.
static const char *site_of(struct shim_arena *arena, const char *path)
{
    const char *end = strstr(path, SITE_ENDING "/");
    return end ? shim_copy_part(arena, path, (size_t)(end - path) + strlen(SITE_ENDING)) : NULL;
}

static const char *python_prefix(struct shim_arena *arena)
{
    return shim_directory_of(arena, shim_directory_of(arena, program_as_started(arena)));
}

// A name that is given to ctypes comes from the interpreter's own module, which lies far from the packages.
void add_python_sites(struct opening *opening)
{
    struct shim_arena *arena = opening->arena;
    struct shim_texts *sites = &opening->process.sites;
    if (!is_python())
        return;
    const char *prefix = python_prefix(arena);
    *sites = shim_expand(arena, prefix, "lib|lib64/python3*/*" SITE_ENDING, "");
    struct shim_texts local = shim_expand(arena, prefix, "local/lib|lib64/python3*/*" SITE_ENDING, "");
    shim_push_all(arena, sites, &local);
    struct shim_texts at_home = shim_expand(arena, "", "@PYTHONHOME/lib|lib64/python3*/*" SITE_ENDING, "");
    shim_push_all(arena, sites, &at_home);
    FOR_EACH (const struct shim_module, module, opening->process.modules)
        if (site_of(arena, module->path))
            shim_push_new(arena, sites, site_of(arena, module->path));
}

// In memory that stays, and ending in NULL.
static char **ask_for_copies(void)
{
    struct shim_arena arena = {0};
    struct shim_texts variables = texts_of(&arena, environ);
    const char *library_path = follower()->library_path;
    shim_assign(&arena, &variables,
                shim_format(&arena, "LD_LIBRARY_PATH=%s", library_path ? library_path : ""));
    char *const arguments[] = {"python", "-P", NULL};
    struct shim_texts copies =
        ask_command(&arena, SHIM_WANTS_COPIES, program_as_started(&arena), arguments, &variables);
    size_t size = (copies.count + 1) * sizeof(char *);
    FOR_EACH (const char, copy, copies)
        size += strlen(copy) + 1;
    char **kept = arena.failed ? NULL : calloc(1, size);
    char *end = kept ? (char *)(kept + copies.count + 1) : NULL;
    for (size_t i = 0; kept && i < copies.count; i++)
        end = stpcpy(kept[i] = end, copies.items[i]) + 1;
    shim_arena_release(&arena);
    return kept;
}

const char *copy_for_all_packages(struct opening *opening, const char *name)
{
    static void *known;
    if (!opening->process.sites.count)
        return NULL;
    char **answer = SHIM_LOAD(&known) ? NULL : ask_for_copies();
    if (answer && !SHIM_CLAIM(&known, answer))
        free(answer);
    struct shim_texts copies = texts_of(opening->arena, SHIM_LOAD(&known));
    return shim_value_among(&copies, name); // NOLINT(clang-analyzer-unix.Malloc): `known` owns it
}

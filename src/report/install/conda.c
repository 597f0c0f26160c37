// conda, mamba, micromamba and pixi.
#include "report/install/ways.h"

#include "engine/gpus/history.h"
#include "finder/layouts.h"
#include "inputs/conda.h"
#include "inputs/python.h"
#include "os/paths.h"

// A shell that has been set up for one has it as a function, and names its file in a variable.
static const struct {
    const char *name, *variable;
} clients[] = {{"conda", "CONDA_EXE"}, {"mamba", NULL}, {"micromamba", "MAMBA_EXE"}};

static const char *client_here(struct shim_arena *arena)
{
    for (size_t i = 0; i < COUNT(clients); i++) {
        const char *file = clients[i].variable ? shim_os_variable(arena, clients[i].variable) : NULL;
        if (find_program(arena, clients[i].name))
            return clients[i].name;
        if (file && shim_exists(arena, file))
            return pasted(arena, file);
    }
    return NULL;
}

// A program can come from a conda prefix too. In one, PyTorch and its libraries often come from pip all the
// same.
static const char *prefix_of(struct shim_arena *arena, const struct input *input, const struct fault *fault)
{
    const struct python *python = input->python;
    if (python) {
        bool has_wheels =
            python->own_site && shim_exists(arena, shim_path(arena, python->own_site, "nvidia"));
        return python->installer == INSTALLER_CONDA && !has_wheels ? python->root : NULL;
    }
    const char *path = fault->prediction->launch->program;
    path = path ? path : input->start ? input->start : input->path;
    path = path ? shim_os_real_path(arena, path) : "";
    for (; strchr(path, '/') && *shim_base_name(path); path = shim_directory_of(arena, path))
        if (shim_exists(arena, shim_path(arena, path, "conda-meta")))
            return path;
    return NULL;
}

// The installed packages that should have brought the files, as NAME=VERSION=BUILD; none unless each has one.
static struct shim_texts owners_in(const struct order *order, const char *prefix)
{
    struct shim_arena *arena = order->arena;
    struct shim_texts specs = {0};
    FOR_EACH (const struct fault, fault, *order->faults) {
        struct shim_texts owners = conda_owners(arena, prefix, fault->name.file);
        if (!owners.count || !is_lost(fault))
            return (struct shim_texts){0};
        FOR_EACH (const char, owner, owners) {
            char *spec = (char *)shim_copy(arena, owner);
            *strrchr(spec, '-') = '=';
            *strrchr(spec, '-') = '=';
            shim_push_new(arena, &specs, spec);
        }
    }
    return specs;
}

// pixi keeps its environments in PROJECT/.pixi/envs/NAME, and only its manifest may change them.
static const char *with_pixi(struct shim_arena *arena, const char *prefix, bool is_installed,
                             const char *packages)
{
    const char *envs = shim_directory_of(arena, prefix);
    if (!shim_ends_with(envs, "/.pixi/envs"))
        return NULL;
    const char *project = pasted(arena, shim_directory_of(arena, shim_directory_of(arena, envs)));
    if (is_installed)
        return shim_format(arena, "pixi reinstall --manifest-path %s -e %s", project,
                           pasted(arena, shim_base_name(prefix)));
    return packages ? shim_format(arena, "pixi add --manifest-path %s %s", project, packages) : NULL;
}

static const char *packages_with_release(const struct order *order)
{
    const char *words = package_words(order, SHIM_CONDA_PACKAGE);
    return words ? shim_format(order->arena, "%s cuda-version=%u", words, order->cuda_major) : NULL;
}

const char *into_conda_environment(const struct order *order)
{
    struct shim_arena *arena = order->arena;
    const char *prefix = prefix_of(arena, order->examination->input, order->faults->items[0]);
    if (!prefix)
        return NULL;
    struct shim_texts owners = owners_in(order, prefix);
    const char *packages = packages_with_release(order);
    const char *pixi = with_pixi(arena, prefix, owners.count > 0, packages);
    if (pixi || (!owners.count && !packages))
        return pixi;
    FOR_EACH (const char, owner, owners)
        owners.items[owner_at] = pasted(arena, owner);
    const char *client = client_here(arena);
    return shim_format(arena, "%s install -p %s -c conda-forge %s%s", client ? client : clients[0].name,
                       pasted(arena, prefix), owners.count ? "--force-reinstall " : "",
                       owners.count ? shim_join(arena, &owners, " ") : packages);
}

const char *into_private_conda(const struct order *order)
{
    struct shim_arena *arena = order->arena;
    const struct shim_texts *names = package_names(order, SHIM_CONDA_PACKAGE);
    const char *client = client_here(arena);
    const char *directory = names ? private_directory(order, "conda", names->items[0]) : NULL;
    if (!client || !directory || shim_is_dll(order->faults->items[0]->name.file))
        return NULL;
    return shim_format(arena, "%s create -p %s -c conda-forge %s  # no root; then use cudashim run", client,
                       directory, packages_with_release(order));
}

const char *forward_driver_command(struct shim_arena *arena, unsigned level)
{
    const char *home = shim_os_variable(arena, "HOME");
    const char *client = client_here(arena);
    const char *release = level_name(arena, level);
    if (!home || !shim_os_is_absolute(home))
        return NULL;
    return shim_format(
        arena,
        "%s create -p %s -c conda-forge 'cuda-compat>=%s'  # no root, for data-centre GPUs only; then use "
        "cudashim run",
        client ? client : clients[0].name,
        pasted(arena, shim_format(arena, "%s/" SHIM_PRIVATE_INSTALLS "/driver-%s", home, release)), release);
}

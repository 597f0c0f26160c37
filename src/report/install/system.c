// The system's own package manager.
#include "report/install/ways.h"

#include "finder/discovery.h"
#include "os/paths.h"

#define REPOSITORY "NVIDIA's repository (https://developer.nvidia.com/cuda-downloads)"

// `sources` is where NVIDIA's repository is registered; NULL if the distribution has the packages itself.
static const struct manager {
    const char *program, *install, *search, *sources;
    enum shim_packager packager;
} managers[] = {
    {"/usr/bin/dnf", "dnf install", "dnf provides", "/etc/yum.repos.d/cuda*", SHIM_RPM_PACKAGE},
    {"/usr/bin/zypper", "zypper install", "zypper search --provides", "/etc/zypp/repos.d/cuda*",
     SHIM_RPM_PACKAGE},
    {"/usr/bin/pacman", "pacman -S", "pacman -F", NULL, SHIM_PACMAN_PACKAGE},
    {NULL, "apt-get install", "apt-file search", "/etc/apt/sources.list.d/cuda*", SHIM_SYSTEM_PACKAGE},
};

static const struct manager *system_manager(struct shim_arena *arena)
{
    const struct manager *manager = managers;
    while (manager->program && !shim_exists(arena, manager->program))
        manager++;
    return manager;
}

static bool lacks_repository(struct shim_arena *arena, const struct manager *manager)
{
    return manager->sources && !shim_expand(arena, "", manager->sources, "").count;
}

// A container's root has no sudo.
static const char *as_root(struct shim_arena *arena, const struct manager *manager, const char *words)
{
    return shim_format(arena, "%s%s %s", is_superuser() ? "" : "sudo ", manager->install, words);
}

const char *package_search_command(struct shim_arena *arena, const char *file)
{
    return shim_format(arena, "%s %s", system_manager(arena)->search, pasted(arena, file));
}

static bool dpkg_has(struct shim_arena *arena, const struct shim_strings *packages)
{
    FOR_EACH (const char, package, *packages)
        if (shim_os_list(arena, "/var/lib/dpkg/info",
                         shim_format(arena, "%s.list|%s:*.list", package, package))
                .count)
            return true;
    return false;
}

// NVIDIA's packages lead /usr/local/cuda to the newest release of which any part is installed.
static bool would_move_toolkit(const struct order *order)
{
    struct shim_arena *arena = order->arena;
    const char *current = shim_last_version(arena, shim_os_real_path(arena, "/usr/local/cuda"));
    return *current && shim_compare_versions(
                           current, shim_format(arena, "%u.%u", order->cuda_major, order->cuda_minor)) < 0;
}

// Arch has one version of each package. Elsewhere each toolkit has a directory of its own, but the builds of
// any other library for all CUDAs are one file.
static bool would_displace(const struct order *order, const struct manager *manager,
                           const struct failure *failure)
{
    struct shim_arena *arena = order->arena;
    if (manager->packager == SHIM_PACMAN_PACKAGE) {
        const char *package = shim_package_for(arena, &failure->name, manager->packager, order->cuda_major);
        return shim_os_list(arena, "/var/lib/pacman/local", shim_format(arena, "%s-[0-9]*", package)).count >
               0;
    }
    if (shim_is_in_toolkit(&failure->name))
        return would_move_toolkit(order);
    struct shim_strings directories = shim_expand(arena, "", "usr/lib/*-linux-gnu", "");
    shim_push(arena, &directories, "/usr/lib64");
    struct shim_object object;
    FOR_EACH (const char, directory, directories)
        if (!shim_object_read(arena, shim_path(arena, directory, failure->name.file), NULL, &object))
            return true;
    return false;
}

const char *into_system(const struct order *order)
{
    struct shim_arena *arena = order->arena;
    const struct failure *first = order->failures->items[0];
    if (shim_is_dll(first->name.file))
        return shim_is_in_toolkit(&first->name)
                   ? shim_format(arena, "winget install Nvidia.CUDA --version %u.%u", order->cuda_major,
                                 order->cuda_minor)
                   : NULL;
    const struct manager *manager = system_manager(arena);
    const struct shim_strings *names = package_names(order, manager->packager);
    if (!names)
        return NULL;
    FOR_EACH (const struct failure, failure, *order->failures)
        if (would_displace(order, manager, failure))
            return NULL;
    const char *words =
        shim_format(arena, "%s%s", is_lost(first) && dpkg_has(arena, names) ? "--reinstall " : "",
                    package_words(order, manager->packager));
    return shim_format(arena, "%s%s", as_root(arena, manager, words),
                       lacks_repository(arena, manager)
                           ? shim_format(arena, "  # for CUDA %u.%u; first add " REPOSITORY,
                                         order->cuda_major, order->cuda_minor)
                           : "");
}

static const char *for_kernel_module(struct shim_arena *arena, const struct shim_name *name,
                                     const char *kernel)
{
    const struct manager *manager = system_manager(arena);
    bool is_ubuntu =
        !manager->program && shim_file_mentions(arena, "/etc/os-release", "ubuntu", SHIM_WINDOW_SIZE);
    const char *package =
        shim_package_for(arena, name, is_ubuntu ? SHIM_UBUNTU_PACKAGE : manager->packager, 0);
    package = shim_replace(arena, package, "%D", shim_format(arena, "%u", shim_leading_number(kernel)));
    return shim_format(
        arena, "%s  %s", as_root(arena, manager, package),
        commented(arena, shim_format(arena, "it must be of the kernel module's version, %s", kernel)));
}

const char *driver_library_command(const struct examination *examination, const struct shim_name *name,
                                   unsigned cuda_major)
{
    struct shim_arena *arena = examination->arena;
    struct shim_machine *machine = &examination->engine->machine;
    const char *kernel = shim_is_dll(name->file) || shim_on_wsl(machine) ? NULL : shim_kernel_module(machine);
    if (!kernel)
        return driver_install_command(examination, cuda_major);
    // NVIDIA's container toolkit mounts only the libraries that were asked for.
    if (!is_the_driver(name) && shim_os_variable(arena, "NVIDIA_VISIBLE_DEVICES"))
        return "docker run --gpus all -e NVIDIA_DRIVER_CAPABILITIES=all IMAGE";
    return for_kernel_module(arena, name, kernel);
}

const char *driver_install_command(const struct examination *examination, unsigned cuda_major)
{
    return driver_upgrade_command(examination, shim_release_numbered(cuda_major)->first_driver);
}

const char *driver_upgrade_command(const struct examination *examination, unsigned first)
{
    struct shim_arena *arena = examination->arena;
    if (shim_is_dll(shim_driver_file(examination->engine->platform)))
        return shim_format(arena, "# install NVIDIA's driver for your GPU, version %u or later", first);
    if (shim_on_wsl(&examination->engine->machine))
        return shim_format(
            arena,
            "wsl.exe --shutdown  # after installing NVIDIA's driver %u or later in Windows, not in WSL",
            first);
    // The newest GPUs work only with the open kernel module, and those before Turing only with the other.
    const struct manager *manager = system_manager(arena);
    return shim_format(
        arena, "%s  # version %u or later%s; then reboot", as_root(arena, manager, "nvidia-open"), first,
        manager->sources ? ", from " REPOSITORY "; cuda-drivers for a GPU from before 2018" : "");
}

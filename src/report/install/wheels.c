// pip and uv.
#include "report/install/ways.h"

#include "finder/cuda_version.h"
#include "finder/discovery.h"
#include "inputs/python.h"
#include "inputs/text_file.h"
#include "os/paths.h"

#define RECORD_ENDING ".dist-info"

// The directories in which NVIDIA's wheels are recorded.
static struct shim_strings records_in(struct shim_arena *arena, const char *site)
{
    struct shim_strings records = shim_os_list(
        arena, site, "nvidia_*-*" RECORD_ENDING "|cu*_cu1*-*" RECORD_ENDING "|tensorrt*-*" RECORD_ENDING);
    shim_put_in_order(&records);
    return records;
}

// The installed wheel that lists the file, as NAME-VERSION; or NULL.
static const char *owner_in(struct shim_arena *arena, const char *site, const char *file)
{
    struct shim_strings wheels = records_in(arena, site);
    FOR_EACH (const char, wheel, wheels)
        if (shim_file_mentions(arena, shim_format(arena, "%s/%s/RECORD", site, wheel),
                               shim_format(arena, "/%s,", file), LARGEST_TEXT_FILE))
            return shim_copy_part(arena, wheel, strlen(wheel) - strlen(RECORD_ENDING));
    return NULL;
}

const char *release_of_copy(struct shim_arena *arena, const struct shim_name *name, const char *path)
{
    path = shim_os_real_path(arena, path);
    const char *release = shim_release_in_name(arena, path);
    const char *end = strstr(path, "/nvidia/");
    const char *wheel = shim_package_for(arena, name, SHIM_WHEEL, 0);
    if (*release || !end || !wheel)
        return release;
    // The same wheel for any CUDA.
    const char *suffix = strstr(wheel, "-cu1");
    wheel = shim_replace(
        arena, shim_copy_part(arena, wheel, suffix ? (size_t)(suffix - wheel) : strlen(wheel)), "-", "_");
    struct shim_strings records =
        shim_os_list(arena, shim_copy_part(arena, path, (size_t)(end - path)),
                     shim_format(arena, "%s-*" RECORD_ENDING "|%s_cu1*-*" RECORD_ENDING, wheel, wheel));
    return records.count == 1 ? shim_last_version(arena, records.items[0]) : "";
}

// The installed wheels that should have brought the files; NULL unless each has one.
static const char *owners_in(const struct order *order, const char *site)
{
    struct shim_arena *arena = order->arena;
    struct shim_strings owners = {0};
    FOR_EACH (const struct failure, failure, *order->failures) {
        const char *owner = site && is_lost(failure) ? owner_in(arena, site, failure->name.file) : NULL;
        if (!owner)
            return NULL;
        shim_push_new(arena, &owners,
                      pasted(arena, shim_replace(arena, shim_replace(arena, owner, "-", "=="), "_", "-")));
    }
    return shim_join(arena, &owners, " ");
}

// A distribution's Python refuses pip.
static bool is_systems(struct shim_arena *arena, const struct python *python)
{
    struct shim_strings marks = shim_expand(arena, python->root, "lib|lib64/python3*/EXTERNALLY-MANAGED", "");
    FOR_EACH (const char, mark, marks)
        if (!python->is_managed && shim_exists(arena, mark))
            return true;
    return false;
}

// A wheel's name taken apart: nvidia-cudnn-cu12 is nvidia_cudnn, for CUDA 12.
struct wheel {
    const char *project;
    unsigned cuda_major; // 0 if the name has none
};

static struct wheel wheel_named(struct shim_arena *arena, const char *name)
{
    name = shim_replace(arena, name, "-", "_");
    const char *suffix = strstr(name, "_cu1");
    unsigned major = suffix ? shim_leading_number(suffix + strlen("_cu")) : 0;
    return (struct wheel){shim_replace(arena, name, shim_format(arena, "_cu%u", major), ""), major};
}

// An installed wheel that the order could displace, as "NAME VERSION"; or NULL. A site holds one version of a
// wheel, and the wheels of all CUDAs write the same files, so those that come as dependencies collide too. A
// repair brings no dependencies, and may displace the very wheel that it repairs.
static const char *wheel_in_the_way(const struct order *order, const struct shim_strings *sites,
                                    bool is_repair)
{
    struct shim_arena *arena = order->arena;
    FOR_EACH (const char, site, *sites) {
        struct shim_strings records = records_in(arena, site);
        FOR_EACH (const char, record, records) {
            const char *whole = shim_copy_part(arena, record, strlen(record) - strlen(RECORD_ENDING));
            struct wheel installed = wheel_named(arena, shim_copy_part(arena, whole, strcspn(whole, "-")));
            bool collides = !is_repair && installed.cuda_major && installed.cuda_major != order->cuda_major;
            FOR_EACH (const struct failure, failure, *order->failures) {
                const char *name = shim_package_for(arena, &failure->name, SHIM_WHEEL, order->cuda_major);
                collides |= name && shim_equal(wheel_named(arena, name).project, installed.project) &&
                            !(is_repair && shim_equal(whole, owner_in(arena, site, failure->name.file)));
            }
            if (collides)
                return shim_replace(arena, shim_replace(arena, whole, "-", " "), "_", "-");
        }
    }
    return NULL;
}

struct installer_words {
    const char *install; // the start of a command
    const char *anew;    // the option without which it leaves a damaged --target as it is
};

// The Python's own installer, or the machine's if there is no Python or it has no interpreter.
static struct installer_words installer_of(struct shim_arena *arena, const struct python *python)
{
    const char *interpreter = python && python->interpreter ? pasted(arena, python->interpreter) : NULL;
    if (interpreter ? python->installer != INSTALLER_UV
                    : find_program(arena, "pip") || !find_program(arena, "uv"))
        return (struct installer_words){
            shim_format(arena, "%s -m pip install", interpreter ? interpreter : "python3"), "--upgrade"};
    return (struct installer_words){
        interpreter ? shim_format(arena, "uv pip install --python %s", interpreter) : "uv pip install",
        "--reinstall"};
}

static const char *into_directory(const struct order *order, const struct python *python, const char *kept)
{
    struct shim_arena *arena = order->arena;
    struct installer_words installer = installer_of(arena, python);
    const char *directory = private_directory(order, SHIM_WHEEL);
    return directory ? shim_format(arena, "%s %s --target %s %s  %s", installer.install, installer.anew,
                                   directory, package_words(order, SHIM_WHEEL), private_comment(arena, kept))
                     : NULL;
}

// pip cannot add to a package in a --target: it leaves all of nvidia/ as it is, or with --upgrade removes it.
static const char *into_folder_of_packages(const struct order *order, const char *folder, const char *wheels)
{
    struct shim_arena *arena = order->arena;
    if (records_in(arena, folder).count || shim_exists(arena, shim_path(arena, folder, "nvidia")))
        return into_directory(order, NULL, "other packages");
    return shim_format(arena, "%s --target %s %s", installer_of(arena, NULL).install, pasted(arena, folder),
                       wheels);
}

const char *into_python_environment(const struct order *order)
{
    struct shim_arena *arena = order->arena;
    const struct python *python = order->examination->input->python;
    if (!python || is_systems(arena, python))
        return NULL;
    const char *owners = owners_in(order, python->own_site);
    const char *wheels = owners ? owners : package_words(order, SHIM_WHEEL);
    if (!wheels)
        return NULL;
    if (!python->interpreter)
        return into_folder_of_packages(order, python->root, wheels);
    const char *kept = wheel_in_the_way(order, &python->sites, owners != NULL);
    return kept ? into_directory(order, python, kept)
                : shim_format(arena, "%s %s%s", installer_of(arena, python).install,
                              owners ? "--force-reinstall --no-deps " : "", wheels);
}

// On Windows the finder searches no private directory, but the user's own sites.
static const char *into_user_site(const struct order *order)
{
    struct shim_arena *arena = order->arena;
    const struct python *python = order->examination->input->python;
    struct shim_strings sites = shim_expand(arena, "", "$APPDATA/Python/Python3*/site-packages", "");
    if (python)
        shim_push_all(arena, &sites, &python->sites);
    const char *wheels = package_words(order, SHIM_WHEEL);
    return wheels && !wheel_in_the_way(order, &sites, false)
               ? shim_format(arena, "py -m pip install --user %s  # then use cudashim run", wheels)
               : NULL;
}

const char *into_private_wheels(const struct order *order)
{
    return shim_is_dll(order->failures->items[0]->name.file) ? into_user_site(order)
                                                             : into_directory(order, NULL, NULL);
}

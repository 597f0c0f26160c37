#include "finder/machine.h"

#include "base/text.h"
#include "finder/loader_cache.h"

#include <string.h>

enum {
    LARGEST_KERNEL_FILE = 1 << 16,
    LARGEST_KEPT_CACHE = 1 << 20
};

static const char cache_path[] = SHIM_SYSTEM_CACHE;

// The loader's defaults are compiled in. Where the C library lies tells which set it has. %P is the
// processor.
static const struct {
    const char *lib_token;
    const char *directories;
} distributions[] = {
    {"lib/%P-linux-gnu", "/lib/%P-linux-gnu:/usr/lib/%P-linux-gnu:/lib:/usr/lib"},
    {"lib64", "/lib64:/usr/lib64"},
    {"lib", "/lib:/usr/lib"},
};

static const char *first_version_in(struct shim_arena *arena, const char *path)
{
    size_t size;
    struct shim_strings words =
        shim_split(arena, shim_os_read_kernel_file(arena, path, LARGEST_KERNEL_FILE, &size), " \t\n");
    FOR_EACH (const char, word, words)
        if (shim_match("[0-9]*.[0-9]*", word))
            return word;
    return NULL;
}

static void learn_kernel(struct shim_machine *machine)
{
    struct shim_arena *arena = machine->arena;
    if (machine->knows_kernel || SHIM_HOST_PLATFORM == SHIM_WINDOWS_X86_64)
        return;
    machine->knows_kernel = true;
    machine->kernel_module = first_version_in(arena, "/sys/module/nvidia/version");
    if (!machine->kernel_module)
        machine->kernel_module = first_version_in(arena, "/proc/driver/nvidia/version");
    // Docker makes that directory, empty, on any host where it is to be mounted.
    machine->wsl = shim_match("*microsoft*|*Microsoft*", shim_os_release(arena)) ||
                   shim_exists(arena, "/dev/dxg") ||
                   (!machine->kernel_module && shim_exists(arena, "/usr/lib/wsl/lib/libcuda.so.1"));
}

const char *shim_kernel_module(struct shim_machine *machine)
{
    learn_kernel(machine);
    return machine->kernel_module;
}

bool shim_on_wsl(struct shim_machine *machine)
{
    learn_kernel(machine);
    return machine->wsl;
}

struct shim_strings shim_remembered(const struct shim_machine *machine, const char *name,
                                    const char *separators)
{
    struct shim_strings values = {0};
    FOR_EACH (const char, variable, machine->remembered) {
        bool is_named = shim_starts_with(variable, name) && variable[strlen(name)] == '=';
        struct shim_strings parts =
            shim_split(machine->arena, is_named ? variable + strlen(name) + 1 : NULL, separators);
        shim_push_all(machine->arena, &values, &parts);
    }
    return values;
}

struct shim_strings shim_own_path(const struct shim_machine *machine)
{
    static const char name[] = "CUDASHIM_PATH";
    const char *value = machine->skips_own_path ? NULL : shim_os_variable(machine->arena, name);
    return value ? shim_split(machine->arena, value, shim_os_path_separator)
                 : shim_remembered(machine, name, shim_os_path_separator);
}

const char *shim_processor_name(enum shim_platform platform)
{
    return platform == SHIM_LINUX_AARCH64 ? "aarch64" : "x86_64";
}

const struct shim_strings *shim_default_directories(struct shim_machine *machine, enum shim_platform platform)
{
    struct shim_arena *arena = machine->arena;
    const char *processor = shim_processor_name(platform);
    for (size_t i = 0; machine->defaults_platform != platform; i++) {
        machine->lib_token = shim_replace(arena, distributions[i].lib_token, "%P", processor);
        machine->default_directories =
            shim_split(arena, shim_replace(arena, distributions[i].directories, "%P", processor), ":");
        if (i + 1 == COUNT(distributions) ||
            shim_exists(arena, shim_format(arena, "/%s/libc.so.6", machine->lib_token)))
            machine->defaults_platform = platform;
    }
    return &machine->default_directories;
}

const char *shim_lib_token(struct shim_machine *machine, enum shim_platform platform)
{
    shim_default_directories(machine, platform);
    return machine->lib_token;
}

static bool use_kept_cache(struct shim_machine *machine)
{
    struct shim_kept_cache *kept = machine->kept_cache;
    struct shim_file_info info = shim_os_stat(machine->arena, cache_path);
    if (info.kind != SHIM_FILE_REGULAR || info.size >= sizeof kept->content)
        return false;
    if (!shim_same_file(&info, &kept->file) || info.size != kept->file.size) {
        intptr_t file = shim_os_open(machine->arena, cache_path);
        bool is_whole =
            file != -1 && shim_os_read(file, 0, kept->content, (size_t)info.size) == (int64_t)info.size;
        if (file != -1)
            shim_os_close(file);
        kept->file = is_whole ? info : (struct shim_file_info){0};
        kept->content[info.size] = 0;
    }
    machine->cache = kept->content;
    machine->cache_size = (size_t)kept->file.size;
    return kept->file.size > 0;
}

static void learn_cache(struct shim_machine *machine)
{
    struct shim_file file;
    bool opened = shim_file_open(&file, machine->arena, cache_path);
    machine->cache_stays_on_disk = opened && file.info.size > LARGEST_KEPT_CACHE;
    size_t size = (size_t)file.info.size;
    char *content = opened && !machine->cache_stays_on_disk ? shim_alloc(machine->arena, size + 1) : NULL;
    int64_t count = content ? shim_os_read(file.handle, 0, content, size) : 0;
    machine->cache = count > 0 ? content : "";
    machine->cache_size = count > 0 ? (size_t)count : 0;
    shim_file_close(&file);
}

// Opened for each name, since nothing would close a descriptor that the machine kept.
const char *shim_path_in_cache(struct shim_arena *arena, const char *cache, enum shim_platform platform,
                               const char *name)
{
    struct shim_file file;
    bool opened = shim_file_open(&file, arena, cache);
    const char *path = opened ? shim_loader_cache_find_in_file(&file, platform, name) : NULL;
    shim_file_close(&file);
    return path;
}

const char *shim_cached_path(struct shim_machine *machine, enum shim_platform platform, const char *name)
{
    if (!machine->cache && !(machine->kept_cache && use_kept_cache(machine)))
        learn_cache(machine);
    if (!machine->cache_stays_on_disk)
        return shim_loader_cache_find(machine->cache, machine->cache_size, platform, name);
    return shim_path_in_cache(machine->arena, cache_path, platform, name);
}

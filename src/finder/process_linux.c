// The live process, copied from the loader's own structures.
#include "finder/process.h"

#include "base/text.h"
#include "object/elf.h"
#include "os/linking.h"

#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <unistd.h>

enum {
    FIRST_SNAPSHOT_SIZE = 4000,
    LARGEST_SNAPSHOT = 1 << 28,
    LARGEST_ENVIRONMENT = 1 << 24
};

struct snapshot {
    struct shim_arena arena;
    struct shim_modules modules;
    uintptr_t last; // an address in the last module that is wanted, or 0
};

static const void *in_memory(uintptr_t address)
{
    return (const void *)address; // NOLINT(performance-no-int-to-ptr): the loader gives addresses as numbers
}

// Byte by byte, since a sanitized host watches strlen and memcpy even in code that is not sanitized.
SHIM_READS_LOADERS_MEMORY static const char *copy_name(struct shim_arena *arena, const volatile char *name)
{
    size_t length = 0;
    while (name && name[length])
        length++;
    char *copy = shim_alloc(arena, length + 1);
    for (size_t i = 0; copy && i < length; i++)
        copy[i] = name[i];
    return copy ? copy : "";
}

static void copy_dynamic(struct shim_arena *arena, const ElfW(Dyn) * entries, struct shim_module *module,
                         uintptr_t base)
{
    struct shim_object *object = &module->object;
    uintptr_t table = 0;
    for (const ElfW(Dyn) *entry = entries; entry->d_tag; entry++)
        if (entry->d_tag == DT_STRTAB)
            table = entry->d_un.d_ptr;
    if (!table)
        return;
    // glibc relocates this entry, unless the section is read-only.
    const char *strings = in_memory(table >= module->start && table < module->end ? table : base + table);
    for (const ElfW(Dyn) *entry = entries; entry->d_tag; entry++) {
        const char **field = entry->d_tag == DT_SONAME    ? &object->soname
                             : entry->d_tag == DT_RPATH   ? &object->rpath
                             : entry->d_tag == DT_RUNPATH ? &object->runpath
                                                          : NULL;
        if (field)
            *field = shim_copy(arena, strings + entry->d_un.d_val);
        else if (entry->d_tag == DT_NEEDED)
            shim_push(arena, &object->needed, shim_copy(arena, strings + entry->d_un.d_val));
        else if (entry->d_tag == DT_FLAGS_1)
            object->skips_default_directories = (entry->d_un.d_val & DF_1_NODEFLIB) != 0;
    }
    if (object->runpath)
        object->rpath = NULL;
}

// Runs under the loader's lock, which a fork would leave held in the child. So it only copies, into memory
// that was set aside: even malloc would wait for a fork in progress.
static int copy_module(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct snapshot *snapshot = context;
    struct shim_module *module = shim_alloc(&snapshot->arena, sizeof *module);
    if (!module)
        return 1;
    module->path = copy_name(&snapshot->arena, info->dlpi_name);
    module->start = UINTPTR_MAX;
    const ElfW(Dyn) *entries = NULL;
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum;
         segment++) {
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD) {
            module->start = start < module->start ? start : module->start;
            module->end = start + segment->p_memsz > module->end ? start + segment->p_memsz : module->end;
        } else if (segment->p_type == PT_DYNAMIC) {
            entries = in_memory(start);
        } else if (segment->p_type == PT_INTERP && !snapshot->modules.count) {
            module->object.interpreter = copy_name(&snapshot->arena, in_memory(start));
        } else if (segment->p_type == PT_NOTE && start >= module->start &&
                   start + segment->p_memsz <= module->end) {
            module->object.is_stand_in |= shim_elf_notes_marked(in_memory(start), segment->p_memsz);
        }
    }
    if (entries)
        copy_dynamic(&snapshot->arena, entries, module, info->dlpi_addr);
    shim_push(&snapshot->arena, &snapshot->modules, module);
    return snapshot->arena.failed || (snapshot->last >= module->start && snapshot->last < module->end);
}

static struct shim_modules copy_modules(struct shim_arena *arena, const void *last)
{
    for (size_t size = FIRST_SNAPSHOT_SIZE; size < LARGEST_SNAPSHOT; size *= 4) {
        struct snapshot snapshot = {.arena = {.free = shim_alloc(arena, size), .room = size, .fixed = true},
                                    .last = (uintptr_t)last};
        if (!snapshot.arena.free)
            break;
        dl_iterate_phdr(copy_module, &snapshot);
        if (!snapshot.arena.failed)
            return snapshot.modules;
    }
    shim_arena_fail(arena);
    return (struct shim_modules){0};
}

// Only a module with a DT_RPATH is of interest as a parent, directly or through its own parent.
static void find_parents(const struct shim_modules *modules)
{
    for (size_t i = 1; i < modules->count; i++) {
        struct shim_module *module = modules->any.items[i];
        const char *name = shim_base_name(module->path);
        for (size_t earlier = 0; earlier < i && !module->parent; earlier++) {
            const struct shim_module *other = modules->items[earlier];
            if ((other->object.rpath || other->parent) && shim_listed(&other->object.needed, name))
                module->parent = other;
        }
    }
}

const char *shim_library_path_at_start(struct shim_arena *arena)
{
    static const char assignment[] = "LD_LIBRARY_PATH=";
    size_t size = 0;
    const char *block = shim_os_privileged() ? NULL
                                             : shim_os_read_kernel_file(arena, "/proc/self/environ",
                                                                        LARGEST_ENVIRONMENT, &size);
    // A program that sets its own title overwrites that block, and leaves entries with no '='.
    bool intact = block != NULL;
    const char *value = NULL;
    for (size_t at = 0; intact && at < size; at += strlen(block + at) + 1) {
        intact = strchr(block + at, '=') != NULL;
        if (shim_starts_with(block + at, assignment))
            value = block + at + strlen(assignment);
    }
    return intact ? value : shim_os_variable(arena, "LD_LIBRARY_PATH");
}

static const char *program_path(struct shim_arena *arena)
{
    char path[PATH_MAX];
    // There is no AT_BASE when the program was given to the loader as an argument.
    ssize_t length = getauxval(AT_BASE) ? readlink("/proc/self/exe", path, sizeof path) : -1;
    if (length > 0)
        return shim_copy_part(arena, path, (size_t)length);
    const char *started_as = in_memory(getauxval(AT_EXECFN));
    return shim_os_real_path(arena, started_as ? started_as : "/proc/self/exe");
}

void shim_this_process(struct shim_arena *arena, struct shim_process *process)
{
    shim_this_process_with(arena, process, shim_library_path_at_start(arena), NULL);
}

void shim_this_process_with(struct shim_arena *arena, struct shim_process *process, const char *library_path,
                            const void *caller)
{
    *process = (struct shim_process){
        .platform = SHIM_HOST_PLATFORM,
        .live = true,
        .modules = copy_modules(arena, caller),
        .library_path = library_path,
    };
    find_parents(&process->modules);
    if (!process->modules.count)
        return;
    struct shim_module *program = process->modules.any.items[0];
    if (!caller || program->object.rpath || program->object.runpath ||
        (library_path && strchr(library_path, '$')))
        program->path = program_path(arena);
    process->program = program;
}

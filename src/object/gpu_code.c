#include "object/gpu_code.h"

#include "object/elf.h"
#include "object/fatbin.h"

enum {
    MOST_ENTRIES = 64
};

static enum shim_compiler_era era_of(const struct fatbin_entry *entry)
{
    if (entry->kind == FATBIN_PTX)
        return entry->major >= FIRST_PTX_OF_CUDA_13 ? SHIM_FROM_CUDA_13 : SHIM_UP_TO_CUDA_12;
    if (entry->kind != FATBIN_MACHINE_CODE || entry->major != 1 ||
        entry->architecture >= FIRST_GPU_WITH_NEW_FORMAT)
        return SHIM_ERA_UNKNOWN;
    return entry->minor >= NEW_MACHINE_CODE_FORMAT ? SHIM_FROM_CUDA_13 : SHIM_UP_TO_CUDA_12;
}

static struct shim_compiler read_compiler(struct shim_file *file)
{
    struct shim_compiler compiler = {0};
    struct elf_section section;
    struct fatbin_container container;
    if (!shim_elf_find_section(file, FATBIN_SECTION, &section) ||
        !shim_file_read(file, section.offset, &container, sizeof container) ||
        container.magic != FATBIN_MAGIC || container.size > section.size)
        return compiler;
    unsigned eras = 0;
    uint64_t at = 0;
    struct fatbin_entry entry;
    for (int i = 0; i < MOST_ENTRIES && at < container.size; i++, at += entry.header_size + entry.size) {
        if (!shim_file_read(file, section.offset + container.header_size + at, &entry, sizeof entry) ||
            entry.size > container.size)
            return (struct shim_compiler){0};
        eras |= era_of(&entry);
        if (entry.kind == FATBIN_PTX && entry.major > compiler.ptx_major)
            compiler.ptx_major = entry.major;
    }
    compiler.era = eras == SHIM_UP_TO_CUDA_12 || eras == SHIM_FROM_CUDA_13 ? eras : SHIM_ERA_UNKNOWN;
    return compiler;
}

bool shim_has_gpu_code(struct shim_arena *arena, const char *path)
{
    struct shim_file file;
    struct elf_section section;
    bool has_it =
        shim_file_open(&file, arena, path) && shim_elf_find_section(&file, FATBIN_SECTION, &section);
    shim_file_close(&file);
    return has_it;
}

struct shim_compiler shim_compiler_of(struct shim_arena *arena, const char *path)
{
    struct shim_file file;
    struct shim_compiler compiler =
        shim_file_open(&file, arena, path) ? read_compiler(&file) : (struct shim_compiler){0};
    shim_file_close(&file);
    return compiler;
}

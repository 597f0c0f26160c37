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

static enum shim_compiler_era read_era(struct shim_file *file)
{
    struct elf_section section;
    struct fatbin_container container;
    if (!shim_elf_find_section(file, FATBIN_SECTION, &section) ||
        !shim_file_read(file, section.offset, &container, sizeof container) ||
        container.magic != FATBIN_MAGIC || container.size > section.size)
        return SHIM_ERA_UNKNOWN;
    unsigned eras = 0;
    uint64_t at = 0;
    struct fatbin_entry entry;
    for (int i = 0; i < MOST_ENTRIES && at < container.size; i++, at += entry.header_size + entry.size) {
        if (!shim_file_read(file, section.offset + container.header_size + at, &entry, sizeof entry) ||
            entry.size > container.size)
            return SHIM_ERA_UNKNOWN;
        eras |= era_of(&entry);
    }
    return eras == SHIM_UP_TO_CUDA_12 || eras == SHIM_FROM_CUDA_13 ? eras : SHIM_ERA_UNKNOWN;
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

enum shim_compiler_era shim_compiler_era_of(struct shim_arena *arena, const char *path)
{
    struct shim_file file;
    enum shim_compiler_era era = shim_file_open(&file, arena, path) ? read_era(&file) : SHIM_ERA_UNKNOWN;
    shim_file_close(&file);
    return era;
}

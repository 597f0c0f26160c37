// Two things are rewritten: the symbols of the library that defines each function, by which the loader binds
// from now on, and the slots that it has filled already.
#include "follower/interpose.h"

#include "base/text.h"
#include "follower/follower.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#ifdef __aarch64__
#define IS_SLOT(type)                                                                                        \
    ((type) == R_AARCH64_JUMP_SLOT || (type) == R_AARCH64_GLOB_DAT || (type) == R_AARCH64_ABS64)
#else
#define IS_SLOT(type) ((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT || (type) == R_X86_64_64)
#endif

static const char *const names[] = {"dlopen",      "execve",       "execv",  "execvp",  "execvpe",
                                    "execl",       "execlp",       "execle", "fexecve", "execveat",
                                    "posix_spawn", "posix_spawnp", "system", "popen"};

struct rewriting {
    uintptr_t theirs[COUNT(names)], ours[COUNT(names)]; // 0 where the process has no such function
    uintptr_t lowest, highest;                          // of theirs
    bool is_refused;
};

struct object {
    const struct dl_phdr_info *info;
    const ElfW(Dyn) * entries;
    struct rewriting *rewriting;
};

// NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as numbers
static uintptr_t value_of(const struct object *object, int64_t tag)
{
    const ElfW(Dyn) *entry = object->entries;
    while (entry->d_tag && entry->d_tag != tag)
        entry++;
    return entry->d_tag ? entry->d_un.d_val : 0;
}

// glibc relocates such an entry, unless the section is read-only.
static void *table_at(const struct object *object, int64_t tag)
{
    uintptr_t address = value_of(object, tag);
    return (void *)(address && address < object->info->dlpi_addr ? address + object->info->dlpi_addr
                                                                 : address);
}

// The loader protects only the whole pages of PT_GNU_RELRO.
static int protection_at(const struct object *object, uintptr_t address, uintptr_t page_size)
{
    int protection = 0;
    for (const ElfW(Phdr) *segment = object->info->dlpi_phdr;
         segment < object->info->dlpi_phdr + object->info->dlpi_phnum; segment++) {
        uintptr_t start = object->info->dlpi_addr + segment->p_vaddr;
        uintptr_t end = start + segment->p_memsz;
        if (segment->p_type == PT_GNU_RELRO && address >= start / page_size * page_size &&
            address < end / page_size * page_size)
            return PROT_READ;
        if (segment->p_type == PT_LOAD && address >= start && address < end)
            protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                         (segment->p_flags & PF_X ? PROT_EXEC : 0);
    }
    return protection;
}

// Other threads may be running code in the same page, so that keeps what it may do.
static void rewrite(const struct object *object, uintptr_t *cell, uintptr_t value)
{
    uintptr_t page_size = getauxval(AT_PAGESZ);
    void *page = (void *)((uintptr_t)cell / page_size * page_size);
    int protection = protection_at(object, (uintptr_t)cell, page_size);
    bool is_protected = !(protection & PROT_WRITE);
    object->rewriting->is_refused = object->rewriting->is_refused ||
                                    (is_protected && mprotect(page, page_size, protection | PROT_WRITE) != 0);
    if (object->rewriting->is_refused)
        return;
    __atomic_store_n(cell, value, __ATOMIC_RELEASE);
    if (is_protected)
        mprotect(page, page_size, protection);
}

// Every version of the name that leads to the function. They stand side by side in one chain of the hash
// table.
static void rewrite_symbols(const struct object *object, size_t function)
{
    const uint32_t *table = table_at(object, DT_GNU_HASH);
    ElfW(Sym) *symbols = table_at(object, DT_SYMTAB);
    uintptr_t base = object->info->dlpi_addr;
    object->rewriting->is_refused |= !table;
    const uint32_t *buckets = table ? table + 4 + 2 * (size_t)table[2] : NULL;
    uint32_t hash = shim_gnu_hash(names[function]);
    for (uint32_t index = table ? buckets[hash % table[0]] : 0; index; index++) {
        uint32_t link = buckets[table[0] + index - table[1]];
        if ((link | 1) == (hash | 1) && base + symbols[index].st_value == object->rewriting->theirs[function])
            rewrite(object, &symbols[index].st_value, object->rewriting->ours[function] - base);
        if (link & 1)
            break;
    }
}

static void rewrite_slots(const struct object *object, const ElfW(Rela) * first, const ElfW(Rela) * end)
{
    const struct rewriting *rewriting = object->rewriting;
    const ElfW(Sym) *symbols = table_at(object, DT_SYMTAB);
    const char *strings = table_at(object, DT_STRTAB);
    for (const ElfW(Rela) *relocation = first; relocation < end; relocation++) {
        uintptr_t *slot = (uintptr_t *)(object->info->dlpi_addr + relocation->r_offset);
        if (!IS_SLOT(ELF64_R_TYPE(relocation->r_info)) || (uintptr_t)slot % sizeof *slot ||
            *slot < rewriting->lowest || *slot > rewriting->highest)
            continue;
        for (size_t i = 0; i < COUNT(names); i++)
            if (*slot == rewriting->theirs[i] &&
                shim_equal(strings + symbols[ELF64_R_SYM(relocation->r_info)].st_name, names[i]))
                rewrite(object, slot, rewriting->ours[i]);
    }
}

static struct object object_of(const struct dl_phdr_info *info, void *rewriting)
{
    struct object object = {info, .rewriting = rewriting};
    for (const ElfW(Phdr) *segment = info->dlpi_phdr; segment < info->dlpi_phdr + info->dlpi_phnum; segment++)
        if (segment->p_type == PT_DYNAMIC)
            object.entries = (const ElfW(Dyn) *)(info->dlpi_addr + segment->p_vaddr);
    return object;
}

static int rewrite_definitions(struct dl_phdr_info *info, size_t size, void *rewriting)
{
    (void)size;
    struct object object = object_of(info, rewriting);
    for (size_t i = 0; object.entries && i < COUNT(names); i++)
        if (object.rewriting->theirs[i] && protection_at(&object, object.rewriting->theirs[i], 1))
            rewrite_symbols(&object, i);
    return object.rewriting->is_refused;
}

static int rewrite_uses(struct dl_phdr_info *info, size_t size, void *rewriting)
{
    (void)size;
    struct object object = object_of(info, rewriting);
    if (!object.entries)
        return 0;
    // Relocations with no symbol come first, and a large library has a million.
    const ElfW(Rela) *data = table_at(&object, DT_RELA);
    const ElfW(Rela) *calls = table_at(&object, DT_JMPREL);
    if (data)
        rewrite_slots(&object, data + value_of(&object, DT_RELACOUNT),
                      data + value_of(&object, DT_RELASZ) / sizeof *data);
    if (calls)
        rewrite_slots(&object, calls, calls + value_of(&object, DT_PLTRELSZ) / sizeof *calls);
    return object.rewriting->is_refused;
}
// NOLINTEND(performance-no-int-to-ptr)

const char *interpose(bool reaches_loaded_code)
{
    struct rewriting rewriting = {.lowest = UINTPTR_MAX};
    void *self = find_dlopen()(follower()->link_map->l_name, RTLD_LAZY | RTLD_NOLOAD);
    for (size_t i = 0; self && i < COUNT(names); i++) {
        uintptr_t theirs = rewriting.theirs[i] = (uintptr_t)next_function(names[i]);
        rewriting.ours[i] = (uintptr_t)true_dlsym(self, names[i]);
        rewriting.lowest = theirs && theirs < rewriting.lowest ? theirs : rewriting.lowest;
        rewriting.highest = theirs > rewriting.highest ? theirs : rewriting.highest;
    }
    if (!self)
        return "the loader does not know the follower";
    bool is_refused = dl_iterate_phdr(rewrite_definitions, &rewriting) ||
                      (reaches_loaded_code && dl_iterate_phdr(rewrite_uses, &rewriting));
    return is_refused ? "the system does not let it change the C library's tables (mprotect)" : NULL;
}

#include "tiny_elf.h"

#include "object/elf.h"

#include <elf.h>

struct image {
    Elf64_Ehdr header;
    Elf64_Phdr load, dynamic, note;
    struct elf_mark mark;
    Elf64_Dyn entries[24];
    uint32_t bucket_count, symbol_count;
    Elf64_Sym symbols[8];
    char strings[1024];
};
#define AT(field) offsetof(struct image, field)

struct writer {
    struct image image;
    size_t entry_count, strings_size;
};

static uint32_t add_string(struct writer *writer, const char *text)
{
    size_t at = writer->strings_size;
    writer->strings_size += strlen(text) + 1;
    cr_assert_leq(writer->strings_size, sizeof writer->image.strings);
    memcpy(writer->image.strings + at, text, writer->strings_size - at);
    return (uint32_t)at;
}

static void add_entry(struct writer *writer, Elf64_Sxword tag, uint64_t value)
{
    cr_assert_lt(writer->entry_count + 1, COUNT(writer->image.entries));
    writer->image.entries[writer->entry_count++] = (Elf64_Dyn){tag, {value}};
}

static void add_names(struct writer *writer, Elf64_Sxword tag, const char *list)
{
    struct shim_strings names = shim_split(arena, list, tag == DT_NEEDED ? " " : "");
    FOR_EACH (const char, name, names)
        add_entry(writer, tag, add_string(writer, name));
}

static void add_symbols(struct writer *writer, Elf64_Section section, const char *list)
{
    struct shim_strings names = shim_split(arena, list, " ");
    cr_assert_leq(writer->image.symbol_count + names.count, COUNT(writer->image.symbols));
    FOR_EACH (const char, name, names)
        writer->image.symbols[writer->image.symbol_count++] =
            (Elf64_Sym){add_string(writer, name), ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), .st_shndx = section};
}

static struct image empty_image(bool is_for_host)
{
    enum shim_platform host = SHIM_HOST_PLATFORM;
    bool is_x86 = is_for_host == (host == SHIM_LINUX_X86_64);
    return (struct image){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   .e_version = EV_CURRENT,
                   .e_type = ET_DYN,
                   .e_machine = is_x86 ? EM_X86_64 : EM_AARCH64,
                   .e_phoff = AT(load),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = 3},
        .load = {.p_type = PT_LOAD},
        .dynamic = {.p_type = PT_DYNAMIC, .p_vaddr = AT(entries), .p_filesz = AT(bucket_count) - AT(entries)},
        .note = {.p_type = PT_NOTE, .p_offset = AT(mark), .p_filesz = sizeof(struct elf_mark)},
        .bucket_count = 1,
        .symbol_count = 1,
    };
}

const char *write_elf(struct tiny_elf elf)
{
    struct writer writer = {empty_image(elf.is_for_host), .strings_size = 1};
    if (elf.is_stand_in)
        writer.image.mark = (struct elf_mark)SHIM_ELF_MARK;
    add_names(&writer, DT_SONAME, elf.soname || elf.is_program ? elf.soname : shim_base_name(elf.path));
    add_names(&writer, DT_NEEDED, elf.needs);
    add_names(&writer, DT_RPATH, elf.rpath);
    add_names(&writer, DT_RUNPATH, elf.runpath);
    add_symbols(&writer, SHN_UNDEF, elf.imports);
    add_symbols(&writer, 1, elf.exports);
    add_string(&writer, elf.text ? elf.text : "");
    add_entry(&writer, DT_FLAGS_1, (elf.is_program ? DF_1_PIE : 0) | (elf.binds_now ? DF_1_NOW : 0));
    add_entry(&writer, DT_HASH, AT(bucket_count));
    add_entry(&writer, DT_SYMTAB, AT(symbols));
    add_entry(&writer, DT_STRTAB, AT(strings));
    add_entry(&writer, DT_STRSZ, writer.strings_size);
    writer.image.load.p_filesz = AT(strings) + writer.strings_size;
    return write_bytes(elf.path, &writer.image, writer.image.load.p_filesz - elf.is_cut_short);
}

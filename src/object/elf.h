// The 64-bit little-endian ELF structures, declared here because not every platform has <elf.h>.
#ifndef SHIM_ELF_H
#define SHIM_ELF_H

#include "object/object.h"

struct elf_header {
    uint8_t magic[4], class, byte_order, format_version, system, system_version, padding[7];
    uint16_t type, machine;
    uint32_t version;
    uint64_t entry, segments_offset, sections_offset;
    uint32_t flags;
    uint16_t size, segment_size, segment_count, section_size, section_count, section_names;
};

struct elf_segment {
    uint32_t type, flags;
    uint64_t offset, address, physical_address, file_size, memory_size, alignment;
};

struct elf_section {
    uint32_t name, type;
    uint64_t flags, address, offset, size;
    uint32_t link, info;
    uint64_t alignment, entry_size;
};

struct elf_dynamic {
    uint64_t tag, value;
};

struct elf_symbol {
    uint32_t name;
    uint8_t binding_and_type, visibility;
    uint16_t section;
    uint64_t value, size;
};

// A stand-in has this note in a segment.
struct elf_mark {
    uint32_t owner_size, content_size, type;
    char owner[12];
};
// clang-format off
#define SHIM_ELF_MARK {sizeof "cudashim", 0, 1, "cudashim"}
// clang-format on

// Where the tables lie in the file; 0 for one that is absent.
struct elf_tables {
    uint64_t strings, strings_size, symbols, hash, gnu_hash;
    uint64_t defined_versions, needed_versions, symbol_versions;
};

void shim_elf_read(struct shim_file *file, const struct shim_symbol_filter *filter,
                   struct shim_object *object);
void shim_elf_read_symbols(struct shim_file *file, const struct elf_tables *tables,
                           const struct shim_symbol_filter *filter, struct shim_object *object);
void shim_elf_read_versions(struct shim_file *file, const struct elf_tables *tables,
                            struct shim_versions *versions);
// The indexes of the symbol versions that the file needs of that library, as bits; those past 63 are left
// out.
uint64_t shim_elf_versions_needed_of(struct shim_file *file, const struct elf_tables *tables,
                                     const char *library);
// False if the file is not ELF, or has no such section. The second also wants it to lie within the file.
bool shim_elf_lists_section(struct shim_file *file, const char *name, struct elf_section *section);
bool shim_elf_find_section(struct shim_file *file, const char *name, struct elf_section *section);
// Whether the content of a note segment holds our mark.
bool shim_elf_notes_marked(const void *notes, size_t size);

#endif

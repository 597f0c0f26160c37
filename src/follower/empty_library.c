#include "follower/empty_library.h"

#include "base/text.h"
#include "follower/follower.h"
#include "os/memory_file.h"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef __aarch64__
#define MACHINE EM_AARCH64
#else
#define MACHINE EM_X86_64
#endif

enum {
    LARGEST_PAGE = 1 << 16,
    OTHER_ENTRIES = 7
};

// The strings follow the entries.
struct empty_library {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    Elf64_Sym no_symbol;
    Elf64_Word hash[4];
    Elf64_Dyn entries[];
};

#define AT(member) offsetof(struct empty_library, member)

static const struct empty_library *make_library(struct shim_arena *arena, const char *soname,
                                                const struct shim_strings *paths, size_t *size)
{
    size_t entries_size = (paths->count + OTHER_ENTRIES) * sizeof(Elf64_Dyn);
    size_t strings_size = 1 + (soname ? strlen(soname) + 1 : 0);
    FOR_EACH (const char, path, *paths)
        strings_size += strlen(path) + 1;
    *size = AT(entries) + entries_size + strings_size;
    struct empty_library *library = shim_alloc(arena, *size);
    if (!library)
        return NULL;
    *library = (struct empty_library){
        .header = {{ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
                   ET_DYN,
                   MACHINE,
                   EV_CURRENT,
                   .e_phoff = AT(segments),
                   .e_ehsize = sizeof(Elf64_Ehdr),
                   .e_phentsize = sizeof(Elf64_Phdr),
                   .e_phnum = COUNT(library->segments)},
        // Without the last, the loader would make every stack executable.
        .segments = {{PT_LOAD, PF_R | PF_W, .p_filesz = *size, *size, LARGEST_PAGE},
                     {PT_DYNAMIC, PF_R | PF_W, AT(entries), AT(entries), 0, entries_size, entries_size,
                      sizeof(Elf64_Addr)},
                     {PT_GNU_STACK, .p_flags = PF_R | PF_W}},
        .hash = {1, 1},
    };
    char *strings = (char *)library->entries + entries_size;
    char *end = strings + 1;
    Elf64_Dyn *entry = library->entries;
    for (size_t i = 0; i < paths->count + (soname != NULL); i++) {
        *entry++ = (Elf64_Dyn){i < paths->count ? DT_NEEDED : DT_SONAME, {(Elf64_Xword)(end - strings)}};
        end = stpcpy(end, i < paths->count ? paths->items[i] : soname) + 1;
    }
    const Elf64_Dyn rest[] = {{DT_STRTAB, {AT(entries) + entries_size}},
                              {DT_STRSZ, {strings_size}},
                              {DT_SYMTAB, {AT(no_symbol)}},
                              {DT_SYMENT, {sizeof(Elf64_Sym)}},
                              {DT_HASH, {AT(hash)}}};
    memcpy(entry, rest, sizeof rest);
    return library;
}

// The loader knows a library by its path too, and the descriptor will serve again. So each path is spelt in
// another way.
static const char *path_of_descriptor(struct shim_arena *arena, int file)
{
    static atomic_uint count;
    const char *spelling = "";
    for (unsigned rest = ++count; rest; rest /= 2)
        spelling = shim_format(arena, "%s%s", spelling, rest % 2 ? "./" : "/");
    return shim_format(arena, "/proc/%d/fd/%s%d", getpid(), spelling, file);
}

bool load_empty_library(struct shim_arena *arena, const char *soname, const struct shim_strings *paths,
                        int mode)
{
    size_t size = 0;
    const struct empty_library *library = make_library(arena, soname, paths, &size);
    // A debugger would take a descriptor's path for a file that is there, so a directory goes first.
    const char *const directories[] = {shim_os_variable(arena, "TMPDIR"), "/tmp", "/dev/shm",
                                       shim_os_variable(arena, "HOME")};
    for (size_t i = 0; library && i <= COUNT(directories); i++) {
        char *temporary = i < COUNT(directories) && directories[i]
                              ? (char *)shim_path(arena, directories[i], "cudashim-empty-XXXXXX")
                              : NULL;
        int file = i == COUNT(directories)       ? open_memory_file("cudashim-empty", 0)
                   : temporary && !arena->failed ? mkostemp(temporary, O_CLOEXEC)
                                                 : -1;
        if (file < 0)
            continue;
        bool is_written = write(file, library, size) == (ssize_t)size;
        bool is_loaded =
            is_written && find_dlopen()(temporary ? temporary : path_of_descriptor(arena, file), mode);
        if (temporary)
            unlink(temporary);
        close(file);
        if (is_written)
            return is_loaded;
    }
    return false;
}

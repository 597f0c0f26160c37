// What a program or a library is, needs and exports, read without running it.
#ifndef SHIM_OBJECT_H
#define SHIM_OBJECT_H

#include "object/file.h"

enum shim_platform {
    SHIM_FOREIGN,
    SHIM_LINUX_X86_64,
    SHIM_LINUX_AARCH64,
    SHIM_WINDOWS_X86_64
};

#if defined(_WIN32)
#define SHIM_HOST_PLATFORM SHIM_WINDOWS_X86_64
#elif defined(__aarch64__)
#define SHIM_HOST_PLATFORM SHIM_LINUX_AARCH64
#else
#define SHIM_HOST_PLATFORM SHIM_LINUX_X86_64
#endif

struct shim_object {
    struct shim_file_info file;
    enum shim_platform platform;
    bool is_library;
    bool is_stand_in;
    bool is_go;        // whose runtime goes to the kernel past the C library
    bool is_app_image; // it mounts the application that follows it in the file, and starts that
    bool binds_now;
    bool skips_default_directories;
    bool has_executable_stack;
    bool names_auditor; // a library that the loader runs even when it is only asked for a list
    bool has_imports;   // of any name, kept or not
    uint64_t build_id;  // its start; 0 if it has none
    const char *soname;
    const char *interpreter;
    const char *rpath; // NULL beside a run path, which overrides it
    const char *runpath;
    struct shim_strings needed;
    struct shim_strings delayed; // DLLs that are loaded at their first call
    struct shim_strings imports; // weak ones are left out: they may stay undefined
    struct shim_strings exports; // in alphabetical order
};

// ELF's symbol versions.
struct shim_versions {
    struct shim_strings defined;             // in alphabetical order
    struct shim_strings needed, needed_from; // in pairs: a version, and the library that must define it
};

// Which symbols to collect. A large library has 100,000, so only the names that `keep` accepts are copied.
struct shim_symbol_filter {
    bool imports;
    bool exports;
    bool (*keep)(const char *name);
    bool not_of_stand_ins;
    struct shim_strings only_exports; // in alphabetical order; if empty, any
    // Only the imports that bear this library's symbol versions; or all from this DLL, with the delayed ones,
    // and those by number as "ordinal 7". May be NULL.
    const char *imports_from;
    struct shim_versions *versions; // where to put them; NULL if they are not wanted
};

// Adds the name to the object's imports or exports if the filter accepts it. For the readers.
void shim_offer_symbol(struct shim_file *file, const struct shim_symbol_filter *filter,
                       struct shim_object *object, bool is_export, const char *name);

// The filter may be NULL. A file for a foreign platform is sound, and nothing else is read from it.
enum shim_defect shim_object_read(struct shim_arena *arena, const char *path,
                                  const struct shim_symbol_filter *filter, struct shim_object *object);

#endif

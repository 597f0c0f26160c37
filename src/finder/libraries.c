#include "finder/libraries.h"

#include "base/text.h"
#include "finder/catalogue.h"
#include "finder/dll_names.h"

const struct shim_library *shim_library_called(const char *stem)
{
    for (size_t i = 0; i < shim_library_count; i++)
        if (shim_match(shim_libraries[i].name, stem))
            return &shim_libraries[i];
    return NULL;
}

// Wheels and libtorch put "-" and eight hexadecimal digits after the name; twice, if repaired twice.
static size_t length_without_hashes(const char *stem, size_t length)
{
    enum {
        HASH_LENGTH = 8
    };
    while (length > HASH_LENGTH + 1 && stem[length - HASH_LENGTH - 1] == '-' &&
           strspn(stem + length - HASH_LENGTH, "0123456789abcdef") == HASH_LENGTH)
        length -= HASH_LENGTH + 1;
    return length;
}

bool shim_is_dll(const char *file)
{
    const char *dot = strrchr(file, '.');
    return shim_equal_any_case(dot, ".dll");
}

bool shim_name_parse(struct shim_arena *arena, const char *file, struct shim_name *name)
{
    // Most names that come here are not NVIDIA's, and this spares them the copy.
    if (!shim_may_be_nvidia_file(file))
        return false;
    if (shim_is_dll(file))
        return !strpbrk(file, "/\\") && shim_parse_dll(arena, file, name);
    if (!shim_starts_with(file, "lib") || strchr(file, '/'))
        return false;
    const char *stem = file + strlen("lib");
    const char *suffix = strstr(stem, ".so");
    if (!suffix)
        return false;
    const char *version = suffix + strlen(".so");
    if (*version && (*version++ != '.' || !*version || version[strspn(version, "0123456789.")]))
        return false;
    size_t length = length_without_hashes(stem, (size_t)(suffix - stem));
    *name = (struct shim_name){
        .file = file,
        .stem = shim_copy_part(arena, stem, length),
        .version = version,
        .hashed = stem + length != suffix,
    };
    name->library = shim_library_called(name->stem);
    return name->library != NULL;
}

const char *shim_driver_file(enum shim_platform platform)
{
    return platform == SHIM_WINDOWS_X86_64 ? shim_library_called("cuda")->dll : "libcuda.so.1";
}

const char *shim_file_name(struct shim_arena *arena, enum shim_platform platform, const char *stem,
                           const char *version)
{
    if (platform == SHIM_WINDOWS_X86_64)
        return shim_dll_name(arena, stem, version);
    return shim_format(arena, "lib%s.so%s%s", stem, *version ? "." : "", version);
}

struct shim_strings shim_file_names_for(struct shim_arena *arena, enum shim_platform platform,
                                        const char *text)
{
    struct shim_strings files = {0};
    struct shim_name name;
    const char *bare = shim_starts_with(text, "lib") ? text + strlen("lib") : text;
    // Packages are named in lower case.
    for (size_t i = 0; i < shim_library_count; i++)
        if (shim_equal_any_case(bare, shim_libraries[i].name))
            bare = shim_libraries[i].name;
    if (!shim_is_dll(text))
        text = shim_format(arena, "lib%s%s", bare, strstr(bare, ".so") ? "" : ".so");
    if (!shim_name_parse(arena, text, &name))
        return files;
    struct shim_strings versions = shim_split(arena, *name.version ? NULL : name.library->versions, " ");
    FOR_EACH (const char, version, versions)
        shim_push(arena, &files, shim_file_name(arena, platform, name.stem, version));
    if (!files.count)
        shim_push(arena, &files,
                  shim_is_dll(name.file) == (platform == SHIM_WINDOWS_X86_64)
                      ? name.file
                      : shim_file_name(arena, platform, name.stem, name.version));
    return files;
}

const char *shim_name_pattern(struct shim_arena *arena, const struct shim_name *name)
{
    return shim_format(arena, "lib%s.so*|lib%s-*.so*", name->stem, name->stem);
}

bool shim_is_version_prefix(const char *shorter, const char *longer)
{
    size_t length = strlen(shorter);
    return !length || (shim_starts_with(longer, shorter) && (!longer[length] || longer[length] == '.'));
}

bool shim_is_catalogued(const struct shim_library *library, const char *version)
{
    size_t length = strlen(version);
    for (const char *at = library ? library->versions : ""; length && *at; at += strspn(at, " ")) {
        if (strcspn(at, " ") == length && shim_starts_with(at, version))
            return true;
        at += strcspn(at, " ");
    }
    return false;
}

bool shim_versions_agree(const struct shim_name *wanted, const struct shim_name *offered)
{
    // A hashed name may carry the file's full version, of which only the major part promises anything.
    if ((wanted->hashed || offered->hashed) && *wanted->version && *offered->version)
        return shim_leading_number(wanted->version) == shim_leading_number(offered->version);
    // libcufft.so.10.0 is of CUDA 10.0, and libcufft.so.10 of the releases after it.
    if (shim_is_catalogued(wanted->library, wanted->version) &&
        shim_is_catalogued(wanted->library, offered->version))
        return shim_equal(wanted->version, offered->version);
    return shim_is_version_prefix(wanted->version, offered->version) ||
           shim_is_version_prefix(offered->version, wanted->version);
}

const struct shim_library *shim_symbol_owner(const char *symbol)
{
    if (!shim_may_be_nvidia_symbol(symbol))
        return NULL;
    for (size_t i = 0; i < shim_library_count; i++)
        if (shim_match(shim_libraries[i].symbols, symbol))
            return &shim_libraries[i];
    return NULL;
}

static bool is_nvidia_symbol(const char *symbol)
{
    return shim_symbol_owner(symbol) != NULL;
}

const struct shim_symbol_filter shim_nvidia_imports = {.imports = true, .keep = is_nvidia_symbol};

void shim_add_imports(struct shim_arena *arena, const struct shim_object *object,
                      const struct shim_library *library, struct shim_strings *symbols)
{
    FOR_EACH (const char, symbol, object->imports)
        if (shim_match(library->symbols, symbol) && shim_symbol_owner(symbol) == library)
            shim_push(arena, symbols, symbol);
}

uint32_t shim_cuda_majors(struct shim_arena *arena, const struct shim_object *object)
{
    uint32_t majors = 0;
    struct shim_name name;
    FOR_EACH (const char, needed, object->needed) {
        if (!shim_name_parse(arena, needed, &name) || !(name.library->traits & SHIM_NUMBERED_AS_CUDA))
            continue;
        unsigned major = shim_leading_number(name.version);
        if (major > 0 && major < 32)
            majors |= UINT32_C(1) << major;
    }
    return majors;
}

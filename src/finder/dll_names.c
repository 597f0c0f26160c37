#include "finder/dll_names.h"

#include "base/text.h"
#include "finder/catalogue.h"

// The releases whose file does not follow their record's pattern.
static const struct {
    const char *file, *stem, *version;
} irregular[] = {
    {"cusparseLt_13.dll", "cusparseLt", "0.10"},
    {"nvinfer.dll", "nvinfer", "8"},
    {"nvinfer_plugin.dll", "nvinfer_plugin", "8"},
    {"nvonnxparser.dll", "nvonnxparser", "8"},
    {"nvparsers.dll", "nvparsers", "8"},
    {"nvinfer_lean.dll", "nvinfer_lean", "8"},
    {"nvinfer_lean_10.dll", "nvinfer_lean", "10"},
    {"nvinfer_dispatch.dll", "nvinfer_dispatch", "8"},
    {"nvinfer_dispatch_10.dll", "nvinfer_dispatch", "10"},
    {"nvinfer_vc_plugin.dll", "nvinfer_vc_plugin", "8"},
    {"nvinfer_vc_plugin_10.dll", "nvinfer_vc_plugin", "10"},
    {"nvrtc64_92.dll", "nvrtc", "9.2"},
    {"nvrtc64_91.dll", "nvrtc", "9.1"},
    {"nvrtc64_90.dll", "nvrtc", "9.0"},
    {"nvvm64_33_0.dll", "nvvm", "3"},
};

// The version that a release's own number belongs to, or the first number of a version; or NULL.
static const char *counterpart(struct shim_arena *arena, const struct shim_library *library,
                               const char *version, const char *number)
{
    struct shim_strings words = shim_split(arena, library ? library->dll_numbers : NULL, ": ");
    for (size_t i = 0; i + 1 < words.count; i += 2) {
        if (shim_equal(words.items[i], version))
            return words.items[i + 1];
        if (number && shim_compare_versions(number, words.items[i + 1]) >= 0)
            return words.items[i];
    }
    return NULL;
}

const char *shim_dll_name(struct shim_arena *arena, const char *stem, const char *version)
{
    const struct shim_library *library = shim_library_called(stem);
    for (size_t i = 0; i < COUNT(irregular); i++)
        if (shim_equal(irregular[i].stem, stem) && shim_equal(irregular[i].version, version))
            return irregular[i].file;
    const char *first = counterpart(arena, library, version, NULL);
    const char *digits = first ? first : shim_replace(arena, version, ".", "");
    if (library && library->dll)
        return shim_replace(arena, shim_replace(arena, library->dll, "%S", digits), "%V",
                            strchr(version, '.') ? digits : shim_format(arena, "%s0", version));
    return shim_format(arena, "%s64_%s.dll", stem, digits);
}

bool shim_parse_dll(struct shim_arena *arena, const char *file, struct shim_name *name)
{
    for (size_t i = 0; i < COUNT(irregular); i++) {
        if (shim_equal_any_case(irregular[i].file, file)) {
            *name = (struct shim_name){shim_library_called(irregular[i].stem), file, irregular[i].stem,
                                       .version = irregular[i].version};
            return name->library != NULL;
        }
    }
    const char *mark = strstr(file, "64_");
    const char *stem = mark ? shim_copy_part(arena, file, (size_t)(mark - file)) : "";
    for (size_t i = 0; i < shim_library_count; i++) {
        const struct shim_library *library = &shim_libraries[i];
        bool by_pattern = strpbrk(library->name, "*|") && shim_match(library->name, stem);
        bool by_stem = by_pattern || shim_equal_any_case(library->name, stem);
        if (!by_stem && !library->dll)
            continue;
        *name = (struct shim_name){library, file, .stem = by_pattern ? stem : library->name};
        struct shim_strings versions = shim_split(arena, library->versions, " ");
        FOR_EACH (const char, version, versions) {
            name->version = version;
            if (shim_equal_any_case(shim_dll_name(arena, name->stem, version), file))
                return true;
        }
        if (by_stem && mark) {
            mark += strlen("64_");
            const char *number = shim_copy_part(arena, mark, strspn(mark, "0123456789"));
            const char *version = counterpart(arena, library, NULL, mark);
            name->version = version ? version : number;
            return true;
        }
    }
    return false;
}

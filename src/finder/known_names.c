// The part of libraries.h that only the command uses, kept apart so that no stand-in carries its tables.
#include "base/text.h"
#include "finder/catalogue.h"

struct shim_names shim_known_names(struct shim_arena *arena, enum shim_platform platform)
{
    struct shim_names names = {0};
    struct shim_strings stems = shim_split(arena, shim_linkable_stems, " ");
    FOR_EACH (const char, stem, stems) {
        const struct shim_library *library = shim_library_called(stem);
        struct shim_strings versions = shim_split(arena, library ? library->versions : NULL, " ");
        FOR_EACH (const char, version, versions) {
            struct shim_name *name = shim_alloc(arena, sizeof *name);
            // A DLL with no number in its name is taken for the newest version, and is listed once.
            if (name && shim_name_parse(arena, shim_file_name(arena, platform, stem, version), name) &&
                shim_equal(name->version, version))
                shim_push(arena, &names, name);
        }
    }
    return names;
}

bool shim_is_nvidias(struct shim_arena *arena, const char *file)
{
    struct shim_name name;
    for (size_t i = 0; i < shim_library_count; i++)
        if (shim_match(shim_libraries[i].family, file))
            return true;
    return shim_name_parse(arena, file, &name);
}

const char *shim_stand_in_file(struct shim_arena *arena, enum shim_platform platform,
                               const struct shim_name *name)
{
    for (const struct shim_stand_in *row = shim_stand_ins; name->library && row->version; row++) {
        struct shim_name offered = {.version = row->version};
        // Even under a hashed name, CUPTI 11.7's symbols bear that version.
        bool agrees = shim_is_catalogued(name->library, name->version)
                          ? shim_equal(name->version, row->version)
                          : shim_versions_agree(name, &offered);
        if (name->library == &shim_libraries[row->library] && (*name->version ? agrees : row->has_link_name))
            return shim_file_name(arena, platform, name->library->name, row->version);
    }
    return NULL;
}

// Where "_NUMBER" starts, if the text before `end` ends in that.
static const char *number_before(const char *text, const char *end)
{
    const char *at = end;
    while (at > text && at[-1] >= '0' && at[-1] <= '9')
        at--;
    return at > text && at < end && at[-1] == '_' ? at - 1 : NULL;
}

const char *shim_release_in_symbol(struct shim_arena *arena, const char *symbol)
{
    if (!symbol || !shim_match(shim_release_symbols, symbol))
        return NULL;
    const char *minor = number_before(symbol, symbol + strlen(symbol));
    const char *major = minor ? number_before(symbol, minor) : NULL;
    return major ? shim_replace(arena, major + 1, "_", ".") : NULL;
}

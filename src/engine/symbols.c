// Binding on paper: NVIDIA's functions by name, and the other libraries' by their symbol versions alone.
#include "engine/loading.h"

#include "base/text.h"

struct scope {
    struct prediction *prediction;
    struct load *load;
    struct shim_arena scratch;
    struct loaded_objects objects;
    struct loaded_objects nvidias;
    bool knows_exports;
    struct map exports;
};

static void find_scope(struct scope *scope)
{
    struct loaded_objects roots = {0};
    FOR_EACH (const struct load, other, scope->prediction->loads)
        if (other->is_global && other != scope->load)
            shim_push_all(&scope->scratch, &roots, &other->roots);
    shim_push_all(&scope->scratch, &roots, &scope->load->roots);
    scope->objects = closure_of(&scope->scratch, scope->prediction, &roots);
    FOR_EACH (struct loaded, object, scope->objects)
        if (object->name.library)
            shim_push(&scope->scratch, &scope->nvidias, object);
}

// A library may have 100,000 exports, so the others are read only when NVIDIA's own lack a name.
static bool is_defined_elsewhere(struct scope *scope, const char *symbol)
{
    for (size_t i = 0; !scope->knows_exports && i < scope->objects.count; i++) {
        const struct shim_strings *exports =
            exports_of(scope->prediction->engine, scope->objects.items[i]->reading);
        FOR_EACH (const char, name, *exports)
            map_add(&scope->scratch, &scope->exports, name, name);
    }
    scope->knows_exports = true;
    return map_get(&scope->exports, symbol) != NULL;
}

static struct loaded *first_of_library(const struct loaded_objects *objects,
                                       const struct shim_library *library)
{
    FOR_EACH (struct loaded, object, *objects)
        if (object && object->name.library == library)
            return object;
    return NULL;
}

static bool is_whole(const struct load *load)
{
    FOR_EACH (const struct search, search, load->searches)
        if (!search->result)
            return false;
    return true;
}

static bool is_stand_in(const struct loaded *object)
{
    return object && object->module.object.is_stand_in;
}

static void check_imports(struct scope *scope, struct loaded *importer, const struct imports *imports,
                          bool whole)
{
    struct engine *engine = scope->prediction->engine;
    struct missing_symbols missing = {importer, first_of_library(&importer->dependencies, imports->library),
                                      .library = imports->library};
    // While a dependency is missing, there is no telling what it would bring.
    if (!missing.provider && !whole)
        return;
    // NVIDIA links its own libraries. cuDNN's parts import each other's names, which look like cuDNN's.
    if (!missing.provider && importer->name.library)
        return;
    if (!missing.provider)
        missing.provider = first_of_library(&scope->nvidias, imports->library);
    const struct shim_strings *offered =
        missing.provider ? exports_of(engine, missing.provider->reading) : &(struct shim_strings){0};
    FOR_EACH (const char, symbol, imports->symbols)
        if (!shim_listed_in_order(offered, symbol) && !is_defined_elsewhere(scope, symbol))
            shim_push(engine->arena, &missing.symbols, symbol);
    bool binds_now = scope->load->kind != ROLE_START || importer->module.object.binds_now;
    // Programs check the driver's version before they call its newer functions.
    bool may_go_uncalled = !binds_now && missing.provider && comes_with_driver(&missing.provider->name) &&
                           !is_stand_in(missing.provider);
    if (!missing.symbols.count || may_go_uncalled)
        return;
    scope->load->succeeds &= !binds_now;
    shim_push(engine->arena, &scope->load->all_missing,
              KEEP(engine->arena, struct missing_symbols, &missing));
}

// Of a real library only NVIDIA's own names are checked. A stand-in has no others, and none of its ordinals.
static struct shim_strings lacking_in(struct engine *engine, const struct loaded *importer,
                                      const struct loaded *provider)
{
    struct shim_strings lacking = {0};
    const struct shim_strings *imports = imports_tied_to(engine, importer->reading, provider->name.file);
    FOR_EACH (const char, symbol, *imports)
        if ((is_stand_in(provider) || shim_symbol_owner(symbol) == provider->name.library) &&
            !shim_listed_in_order(exports_of(engine, provider->reading), symbol))
            shim_push(engine->arena, &lacking, symbol);
    return lacking;
}

bool check_tied_imports(struct engine *engine, struct load *load, struct loaded *importer,
                        struct loaded *provider)
{
    if (!provider || !provider->name.library)
        return true;
    FOR_EACH (const struct missing_symbols, known, load->all_missing)
        if (known->importer == importer && known->provider == provider)
            return true;
    struct missing_symbols missing = {importer, provider, provider->name.library,
                                      lacking_in(engine, importer, provider)};
    if (missing.symbols.count)
        shim_push(engine->arena, &load->all_missing, KEEP(engine->arena, struct missing_symbols, &missing));
    return !missing.symbols.count;
}

static struct loaded *dependency_named(const struct loaded *object, const char *name)
{
    FOR_EACH (struct loaded, dependency, object->dependencies)
        if (shim_equal(object->module.object.needed.items[dependency_at], name))
            return dependency;
    return NULL;
}

// The loader only warns of a library that has no versions at all. NVIDIA's have their SONAME for one, which
// the finder judges.
static void check_versions(struct engine *engine, struct load *load, struct loaded *importer)
{
    const struct shim_versions *versions = &importer->reading->versions;
    struct missing_symbols *missing = NULL;
    struct loaded *provider = NULL;
    FOR_EACH (const char, version, versions->needed) {
        const char *const *from = &versions->needed_from.items[version_at];
        if (!version_at || from[0] != from[-1]) {
            provider = dependency_named(importer, *from);
            missing = NULL;
        }
        const struct shim_strings *defined = provider ? &provider->reading->versions.defined : NULL;
        if (!defined || !defined->count || provider->name.library || shim_listed_in_order(defined, version))
            continue;
        if (!missing) {
            missing = KEEP(engine->arena, struct missing_symbols,
                           &((struct missing_symbols){importer, .provider = provider}));
            shim_push(engine->arena, &load->all_missing, missing);
        }
        shim_push(engine->arena, &missing->symbols, version);
        load->succeeds = false;
    }
}

void find_missing_symbols(struct prediction *prediction, struct load *load)
{
    struct scope scope = {prediction, load, .scratch = shim_scratch(prediction->engine->arena)};
    bool whole = is_whole(load) && (load->kind == ROLE_START || is_whole(prediction->loads.items[0]));
    bool has_global_scope = prediction->engine->system->has_global_scope;
    FOR_EACH (struct loaded, object, load->objects) {
        // One that its host has loaded first has got its dependencies there.
        if (!object->search->is_presumed)
            check_versions(prediction->engine, load, object);
        if (has_global_scope && object->reading->imports.count && !scope.objects.count)
            find_scope(&scope);
        for (size_t i = 0; has_global_scope && i < object->reading->imports.count; i++)
            check_imports(&scope, object, object->reading->imports.items[i], whole);
        FOR_EACH (struct loaded, dependency, object->dependencies)
            if ((!has_global_scope || is_stand_in(dependency)) &&
                !check_tied_imports(prediction->engine, load, object, dependency))
                load->succeeds &= load->kind == ROLE_START && !object->module.object.binds_now;
    }
    shim_arena_release(&scope.scratch);
}

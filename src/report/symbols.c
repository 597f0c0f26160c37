// Every symbol of the CUDA code, and of what it needs. The engine has checked only NVIDIA's. The real loader
// is asked for the rest, and where it cannot be, the files' own tables are.
#include "report/advice.h"

#include "base/text.h"
#include "engine/trace.h"

struct check {
    const struct examination *examination;
    const struct process_group *group;
    struct prediction *prediction;
    struct loads loads; // of CUDA code, which the engine expects to load
};

static bool any_name(const char *name)
{
    return name != NULL;
}

static struct shim_strings exported_among(struct shim_arena *arena, const struct loaded *object,
                                          const char **symbols, size_t count)
{
    struct shim_symbol_filter filter = {.exports = true, .keep = any_name};
    struct shim_object read = {0};
    shim_push_all(arena, &filter.only_exports, (&(struct shim_strings){.items = symbols, .count = count}));
    shim_put_in_order(&filter.only_exports);
    if (count)
        shim_object_read(arena, object->search->file, &filter, &read);
    return read.exports;
}

static void drop_exports_of(struct shim_arena *arena, const struct loaded *object,
                            struct shim_strings *symbols)
{
    struct shim_strings defined = exported_among(arena, object, symbols->items, symbols->count);
    struct shim_strings left = {0};
    FOR_EACH (const char, symbol, *symbols)
        if (!shim_listed_in_order(&defined, symbol))
            shim_push(arena, &left, symbol);
    *symbols = left;
}

// One name is looked up in a hash table, where many take a pass over the file.
static const struct loaded *exporter_in(struct shim_arena *arena, const struct prediction *prediction,
                                        const char *symbol, struct map *tried)
{
    FOR_EACH (const struct load, load, prediction->loads)
        FOR_EACH (const struct loaded, object, load->objects)
            if (map_add(arena, tried, object->reading->identity, object) &&
                exported_among(arena, object, &symbol, 1).count)
                return object;
    return NULL;
}

// A library may count on what its host has loaded for all. That is taken to be any file of the process, or of
// the whole input if the host is only a guess.
static const char *first_defined_nowhere(const struct check *check, struct shim_strings symbols,
                                         bool knows_host)
{
    struct shim_arena *arena = check->examination->arena;
    while (symbols.count) {
        struct shim_arena scratch = shim_scratch(arena);
        struct map tried = {0};
        const struct loaded *exporter = exporter_in(&scratch, check->prediction, symbols.items[0], &tried);
        FOR_EACH (const struct solution, solution, check->examination->solutions)
            for (size_t i = 0; !exporter && !knows_host && i < solution->before.count; i++)
                exporter = exporter_in(&scratch, solution->before.items[i], symbols.items[0], &tried);
        shim_arena_release(&scratch);
        size_t count = symbols.count;
        if (exporter)
            drop_exports_of(arena, exporter, &symbols);
        if (symbols.count == count)
            return symbols.items[0];
    }
    return NULL;
}

// On Windows each import names its DLL. Those by number, and those of Windows' own DLLs, are taken to be
// there.
static struct shim_strings missing_from_dlls(struct engine *engine, const struct loaded *importer)
{
    struct shim_strings missing = {0};
    FOR_EACH (const struct loaded, dll, importer->dependencies) {
        if (!dll || dll->search->route == SHIM_BY_SYSTEM32 || dll->name.library)
            continue;
        struct shim_strings symbols =
            *imports_tied_to(engine, importer->reading, importer->module.object.needed.items[dll_at]);
        drop_exports_of(engine->arena, dll, &symbols);
        FOR_EACH (const char, symbol, symbols)
            if (!shim_starts_with(symbol, "ordinal "))
                shim_push(engine->arena, &missing, symbol);
    }
    return missing;
}

// Of those that are not the engine's to judge, the imports that may be defined nowhere.
static struct shim_strings suspects_of(const struct check *check, const struct trace *trace,
                                       const struct loaded *importer)
{
    struct engine *engine = check->examination->engine;
    struct shim_symbol_filter filter = {.imports = true, .keep = any_name};
    struct shim_object read = {0};
    struct shim_strings suspects = {0};
    if (!engine->system->has_global_scope)
        return missing_from_dlls(engine, importer);
    if (!trace->has_answered && importer->search->route != SHIM_BY_SYSTEM)
        shim_object_read(engine->arena, importer->search->file, &filter, &read);
    FOR_EACH (const struct undefined_symbol, symbol, trace->undefined)
        if (symbol->importer == importer)
            shim_push(engine->arena, &read.imports, symbol->name);
    FOR_EACH (const char, symbol, read.imports)
        if (!shim_symbol_owner(symbol))
            shim_push(engine->arena, &suspects, symbol);
    return suspects;
}

// Python binds every symbol as it imports, and as ctypes opens a library. A program binds most at their
// calls.
static bool is_sure_to_fail(const struct check *check, const struct loaded *importer, const char *symbol)
{
    const struct load *load = importer->load;
    if (!check->examination->engine->system->has_global_scope)
        return true;
    if (load->kind != ROLE_START)
        return load->package && check->prediction->program;
    struct trace lazy = trace_loads(check->prediction, &(struct loads){0}, true);
    FOR_EACH (const struct undefined_symbol, undefined, lazy.undefined)
        if (shim_equal(undefined->name, symbol))
            return true;
    return importer->module.object.binds_now;
}

static void doubt_symbol(const struct check *check, const struct loaded *importer, const char *symbol)
{
    struct shim_arena *arena = check->examination->arena;
    add_doubt(check->examination->report,
              shim_format(arena,
                          "%s uses %s, which nothing here has; it works only if its host supplies that",
                          shown(arena, importer->real->path), symbol),
              watch_command_for(check->examination, check->group));
}

// No host can make up for a symbol of a program's start, nor another library for one of a particular version.
static const char *first_beyond_help(const struct trace *trace, const struct loaded *importer)
{
    FOR_EACH (const struct undefined_symbol, symbol, trace->undefined)
        if (symbol->importer == importer && !shim_symbol_owner(symbol->name) &&
            (symbol->has_version || importer->load->kind == ROLE_START))
            return symbol->name;
    return NULL;
}

static void check_importer(const struct check *check, const struct trace *trace,
                           const struct loaded *importer)
{
    const struct load *load = importer->load;
    struct shim_strings suspects = suspects_of(check, trace, importer);
    bool knows_host = load->kind == ROLE_START || load->package;
    const char *symbol = first_beyond_help(trace, importer);
    if (!symbol && suspects.count)
        symbol = check->examination->engine->system->has_global_scope
                     ? first_defined_nowhere(check, suspects, knows_host)
                     : suspects.items[0];
    if (symbol && is_sure_to_fail(check, importer, symbol))
        report_undefined(check->examination, importer, symbol);
    else if (symbol)
        doubt_symbol(check, importer, symbol);
}

// The engine has found these, and could not tell whether the host supplies them.
static void check_unlinked(const struct check *check)
{
    FOR_EACH (const struct failure, failure, check->prediction->failures) {
        const char *symbol = failure->need == NEED_SYMBOL && failure->is_optional && !failure->is_self_served
                                 ? first_defined_nowhere(check, failure->missing->symbols, false)
                                 : NULL;
        if (symbol)
            doubt_symbol(check, failure->needer, symbol);
    }
}

static bool is_to_be_checked(struct prediction *prediction, const struct load *load)
{
    bool may_happen = load->kind != ROLE_PART && (load->kind != ROLE_BY_NAME || load->is_observed);
    return may_happen && load->succeeds && !load->seen.failure && is_cuda_code(prediction, load);
}

static void check_prediction(struct check *check)
{
    struct shim_arena *arena = check->examination->arena;
    struct prediction *prediction = check->prediction;
    struct loaded_objects roots = {0};
    check_unlinked(check);
    FOR_EACH (struct load, load, prediction->loads) {
        if (!is_to_be_checked(prediction, load))
            continue;
        shim_push(arena, &check->loads, load);
        shim_push_all(arena, &roots, &load->roots);
    }
    if (!roots.count || !prediction->loads.items[0]->succeeds)
        return;
    struct trace trace = trace_loads(prediction, &check->loads, false);
    // What a real start has loaded, the real loader has agreed to.
    if (trace.complaint && check->examination->input->kind != INPUT_COMMAND)
        add_doubt(check->examination->report,
                  shim_format(arena, "the real loader does not agree that %s loads: %s",
                              shown(arena, roots.items[0]->real->path), trace.complaint),
                  watch_command_for(check->examination, check->group));
    struct loaded_objects closure = closure_of(arena, prediction, &roots);
    FOR_EACH (const struct loaded, importer, closure)
        if (!importer->is_drivers && !importer->nearest_wrong && importer->search->route != SHIM_BY_SYSTEM32)
            check_importer(check, &trace, importer);
}

void check_symbols(const struct examination *examination)
{
    FOR_EACH (const struct solution, solution, examination->solutions)
        FOR_EACH (struct prediction, prediction, solution->before)
            check_prediction(&(struct check){examination,
                                             examination->engine->workload->groups.items[solution_at],
                                             .prediction = prediction});
}

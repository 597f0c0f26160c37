// Which of NVIDIA's libraries the loader would miss or get wrong, and what is to serve instead.
#include "resolve/choose.h"

#include "finder/systems.h"
#include "resolve/family.h"
#include "resolve/probes.h"

#include <string.h>

static struct shim_arena *arena_of(const struct resolution *resolution)
{
    return resolution->walk.view->machine->arena;
}

// Keeps the choice, and returns whether the walk changes. An earlier file stays if no better one was found.
static bool record(struct walk *walk, struct choice choice)
{
    struct shim_arena *arena = walk->view->machine->arena;
    struct choice *old = choice_for(walk, choice.name);
    if (old && old->file && (!choice.file || shim_equal(choice.file, old->file))) {
        old->symbol_count = choice.symbol_count;
        old->request = choice.request;
        // The earlier file has been judged again, and may now lack something.
        struct shim_candidate *now =
            choice.rejected && old->candidate ? KEEP(arena, struct shim_candidate, choice.rejected) : NULL;
        if (now) {
            now->origin = old->candidate->origin;
            old->candidate = now;
        }
        return false;
    }
    if (old && old->file) {
        choice.rejected = old->rejected;
        choice.is_scoped |= old->is_scoped;
        choice.is_unlinked |= old->is_unlinked;
    }
    if (old)
        *old = choice;
    else if ((old = KEEP(arena, struct choice, &choice)) != NULL)
        shim_push(arena, &walk->choices, old);
    return choice.file != NULL;
}

static bool take(struct choice *choice, const struct shim_candidate *candidate)
{
    choice->candidate = candidate;
    choice->file = candidate ? candidate->module.path : NULL;
    return candidate != NULL;
}

// Whether the code asks for the name itself, and so learns whether there is such a library.
static bool is_opened_by_name(const struct walk *walk, const char *name)
{
    return walk->load.kind == LOAD_DLOPEN && shim_equal(name, walk->load.name);
}

// Whether other code in the process defines the symbol, as many names only look like NVIDIA's. Wrong if the
// definition comes with a library that is opened later. On Windows each import names its DLL.
static bool is_defined(const struct walk *walk, const char *symbol)
{
    struct view *view = walk->view;
    if (!system_of(walk->process.platform)->has_global_scope)
        return false;
    FOR_EACH (const struct resolved, resolved, walk->names)
        if (resolved->result && !is_runtime_library(resolved->name) &&
            (resolved->is_loaded
                 ? view->is_in_scope(view, resolved->result, symbol)
                 : shim_listed_in_order(view->exports(view, resolved->end.file->path), symbol)))
            return true;
    return view->is_in_scope(view, NULL, symbol);
}

static bool links_to_library(struct shim_arena *arena, const struct shim_module *module,
                             const struct shim_library *library)
{
    struct shim_name name;
    FOR_EACH (const char, needed, module->object.needed)
        if (shim_name_parse(arena, shim_base_name(needed), &name) && name.library == library)
            return true;
    return false;
}

// Collects who needs the library in this load, and which symbols. Code that calls it without linking to it
// counts too.
static struct shim_request request_for(const struct walk *walk, const struct resolved *resolved,
                                       const struct shim_name *name)
{
    struct shim_arena *arena = walk->view->machine->arena;
    struct shim_request request = {*name, &walk->process, .loaded_with = walk->modules};
    if (resolved->is_root && walk->load.kind == LOAD_IMPORT && resolved->needer) {
        shim_push(arena, &request.needers, resolved->needer);
        shim_add_imports(arena, &resolved->needer->object, name->library, &request.symbols);
    }
    FOR_EACH (const struct shim_module, module, walk->modules) {
        bool is_needer = links_to(&module->object, name->file);
        if (is_needer)
            shim_push(arena, &request.needers, module);
        if (is_needer || (module->object.imports.count && !links_to_library(arena, module, name->library) &&
                          !shim_is_nvidias(arena, shim_base_name(module->path))))
            shim_add_imports(arena, &module->object, name->library, &request.symbols);
    }
    if (!request.needers.count && resolved->needer)
        shim_push(arena, &request.needers, resolved->needer);
    return request;
}

// The first of the request's symbols that neither the file nor other code has, or NULL.
static const char *first_undefined(const struct walk *walk, const struct shim_request *request,
                                   const char *path)
{
    FOR_EACH (const char, symbol, request->symbols)
        if (!shim_listed_in_order(walk->view->exports(walk->view, path), symbol) && !is_defined(walk, symbol))
            return symbol;
    return NULL;
}

static const struct shim_candidate *lacking(struct shim_arena *arena, const struct shim_candidate *verdict,
                                            const char *symbol)
{
    struct shim_candidate *copy = KEEP(arena, struct shim_candidate, verdict);
    if (copy)
        shim_reject(copy, SHIM_LACKS_NAMES, shim_format(arena, "lacks %s", symbol));
    return copy;
}

// Whether every function that is imported from the driver must exist. With lazy binding, a program may check
// the driver's version and never call the newer ones.
static bool binds_driver_now(const struct walk *walk, const struct shim_request *request)
{
    bool binds_now = walk->load.binds_now;
    FOR_EACH (const struct shim_module, needer, request->needers)
        binds_now |= needer->object.binds_now;
    return binds_now && request->name.library->traits & SHIM_WITH_DRIVER;
}

// The verdict on a file that the loader takes; NULL if there is none. Symbols that come from elsewhere are
// taken out of the request.
static const struct shim_candidate *judge(const struct walk *walk, struct shim_request *request,
                                          const char *path)
{
    struct view *view = walk->view;
    const struct shim_candidate *verdict = path ? view->judge(view, request, path) : NULL;
    // The finder does not ask for the symbols of these.
    if (verdict && (verdict->verdict == SHIM_STAND_IN ||
                    (verdict->verdict == SHIM_FIT && binds_driver_now(walk, request)))) {
        const char *symbol = first_undefined(walk, request, path);
        return symbol ? lacking(view->machine->arena, verdict, symbol) : verdict;
    }
    if (!verdict || verdict->verdict != SHIM_LACKS_NAMES)
        return verdict;
    struct shim_strings own = {0};
    FOR_EACH (const char, symbol, request->symbols)
        if (shim_listed_in_order(view->exports(view, path), symbol) || !is_defined(walk, symbol))
            shim_push(view->machine->arena, &own, symbol);
    request->symbols = own;
    return view->judge(view, request, path);
}

struct acceptor {
    const struct resolution *resolution;
    const struct choice *choice;
    bool checks_symbols; // though it comes with the driver
};

// Refuses a candidate that the finder likes, for what only this load knows: it has failed already, belongs to
// another installation, or is of another major version than the process.
static bool is_acceptable(struct shim_candidate *candidate, void *context)
{
    const struct acceptor *acceptor = context;
    const struct resolution *resolution = acceptor->resolution;
    const struct walk *walk = &resolution->walk;
    struct shim_name name;
    if (shim_listed(&resolution->rejected, candidate->module.path))
        return shim_reject(candidate, SHIM_FAILED, "failed to load");
    if (acceptor->checks_symbols && candidate->verdict == SHIM_FIT &&
        first_undefined(walk, &acceptor->choice->request, candidate->module.path))
        return false;
    if (acceptor->choice->part_of && is_opened_by_name(walk, acceptor->choice->name) &&
        is_of_another_installation(arena_of(resolution), candidate->module.path, acceptor->choice->part_of))
        return shim_reject(candidate, SHIM_FAILED, OF_ANOTHER_INSTALLATION);
    // A name with no version is for the major version that the process has.
    bool is_unversioned = walk->load.kind == LOAD_DLOPEN && shim_ends_with(walk->load.name, ".so") &&
                          !strchr(walk->load.name, '/');
    return !is_unversioned || !candidate->module.object.soname ||
           !shim_name_parse(arena_of(resolution), candidate->module.object.soname, &name) ||
           shim_suits_modules(arena_of(resolution), &walk->view->process.modules, &name);
}

static const struct shim_candidate *find(struct resolution *resolution, const struct choice *choice)
{
    bool checks_symbols = choice->rejected && choice->rejected->verdict == SHIM_LACKS_NAMES;
    return resolution->walk.view->find(resolution->walk.view, &choice->request, is_acceptable,
                                       &(struct acceptor){resolution, choice, checks_symbols});
}

// Whether a stand-in with no library behind it may be given. A failed load may be someone's signal to use the
// CPU, so one goes only to the command's own start, in the place of a stub, or where the user has asked for
// that.
static bool may_stand_in(const struct walk *walk, const struct choice *choice)
{
    unsigned traits = choice->request.name.library->traits;
    if (traits & SHIM_FULLY_REPLACED || (choice->rejected && choice->rejected->verdict == SHIM_STUB))
        return true;
    if (!is_opened_by_name(walk, choice->name))
        return walk->view->is_gpu_optional || walk->load.is_for_command;
    // By name, only the driver's has a true answer to give. Old releases of nvJitLink work only if the driver
    // is absent or has a GPU.
    return walk->view->is_gpu_optional && traits & SHIM_THE_DRIVER &&
           !(walk->load.caller && shim_starts_with(shim_base_name(walk->load.caller->path), "libnvJitLink"));
}

static bool any_name(const char *name)
{
    return name != NULL;
}

// Whether the stand-in has all that is imported from it, since a call of anything else would end the process.
// Otherwise notes the first such import. It cannot know of names that are given to dlsym.
static bool stand_in_suffices(const struct walk *walk, struct choice *choice, const char *path)
{
    struct shim_arena *arena = walk->view->machine->arena;
    const struct shim_strings *exports = walk->view->exports(walk->view, path);
    FOR_EACH (const struct shim_module, needer, choice->request.needers) {
        struct shim_symbol_filter filter = {.imports = true, .keep = any_name, .imports_from = choice->name};
        struct shim_object tied = {0};
        if (links_to(&needer->object, choice->name))
            shim_object_read(arena, needer->path, &filter, &tied);
        FOR_EACH (const char, symbol, tied.imports)
            if (!choice->lacking && !shim_listed_in_order(exports, symbol)) {
                choice->lacking = symbol;
                choice->importer = needer;
            }
    }
    if (!choice->lacking && (choice->lacking = first_undefined(walk, &choice->request, path)) != NULL)
        FOR_EACH (const struct shim_module, module, walk->modules)
            if (!choice->importer && shim_listed(&module->object.imports, choice->lacking))
                choice->importer = module;
    return !choice->lacking;
}

static bool take_stand_in(const struct resolution *resolution, struct choice *choice)
{
    const struct walk *walk = &resolution->walk;
    const char *file =
        shim_stand_in_file(arena_of(resolution), walk->process.platform, &choice->request.name);
    const char *path = file && may_stand_in(walk, choice) ? walk->view->stand_in(walk->view, file) : NULL;
    const struct shim_candidate *stand_in =
        path && !shim_listed(&resolution->rejected, path)
            ? shim_judge(walk->view->machine, &choice->request, path, "stand-in")
            : NULL;
    return stand_in && stand_in->verdict == SHIM_STAND_IN && stand_in_suffices(walk, choice, path) &&
           take(choice, stand_in);
}

// Chooses for a name that the loader misses or has a wrong copy of: a fit copy, or else a stand-in, or else a
// copy that lacks something.
static void take_replacement(struct resolution *resolution, struct choice *choice)
{
    const struct shim_candidate *gets = choice->rejected;
    const struct shim_candidate *found = find(resolution, choice);
    // A real library that loads, if only to report its own error, is not hidden behind a stand-in.
    bool is_useless = !gets || gets->verdict == SHIM_DEFECTIVE || gets->verdict == SHIM_STUB ||
                      gets->verdict == SHIM_LACKS_NAMES;
    if (found &&
        (found->verdict == SHIM_FIT || (found->verdict == SHIM_OTHER_RELEASE && (!gets || gets->defect)))) {
        take(choice, found);
        return;
    }
    if (!is_useless || take_stand_in(resolution, choice))
        return;
    // One with no stand-in goes first, since --gpu-optional will not help then.
    if (!is_opened_by_name(&resolution->walk, choice->name) &&
        (!resolution->missed ||
         !shim_stand_in_file(arena_of(resolution), resolution->walk.process.platform, &choice->request.name)))
        resolution->missed = choice->name;
    if (!gets || gets->defect)
        take(choice, found);
}

// Replaces a copy that works only by one from CUDASHIM_PATH, or by the newer driver that the command has
// asked for.
static void take_if_asked_for(struct resolution *resolution, struct choice *choice,
                              const struct shim_candidate *gets)
{
    struct view *view = resolution->walk.view;
    bool may_be = shim_own_path(view->machine).count ||
                  (view->has_asked_for_driver && choice->request.name.library->traits & SHIM_THE_DRIVER);
    const struct shim_candidate *found = may_be ? find(resolution, choice) : NULL;
    choice->is_asked_for = found && found->verdict == SHIM_FIT && found->route == SHIM_BY_OWN_PATH &&
                           !shim_same_file(&found->module.object.file, &gets->module.object.file) &&
                           take(choice, found);
}

// Gives this code the copy that the loader would have found for it, if a copy that was chosen for other code
// has taken the name.
static bool take_displaced_copy(struct walk *walk, const struct resolved *resolved, struct choice *choice)
{
    struct view *view = walk->view;
    if (!resolved->is_loaded || !view->was_chosen(view, resolved->result) ||
        shim_own_path(view->machine).count)
        return false;
    const struct object_file *file = search_as_loader(walk, resolved->needer, resolved->name).file;
    const struct shim_candidate *own = judge(walk, &choice->request, file ? file->path : NULL);
    struct shim_file_info chosen = shim_os_stat(view->machine->arena, resolved->result->path);
    choice->is_own = own && own->verdict == SHIM_FIT && !shim_same_file(&own->module.object.file, &chosen);
    return choice->is_own && take(choice, own);
}

// For a name with no version: the copy that is loaded, or else one that the loader finds under its version.
static bool take_reachable_version(struct resolution *resolution, struct choice *choice)
{
    struct walk *walk = &resolution->walk;
    struct shim_strings files =
        shim_file_names_for(arena_of(resolution), walk->process.platform, choice->name);
    FOR_EACH (const char, file, files) {
        const struct shim_module *loaded = walk->view->loaded_as(walk->view, file);
        if (loaded && !loaded->object.is_stand_in)
            return take(choice, shim_judge(walk->view->machine, &choice->request, loaded->path, "loaded"));
    }
    FOR_EACH (const char, file, files) {
        struct search_end end = search_as_loader(walk, walk->load.caller, file);
        struct shim_candidate *gets =
            end.file ? shim_judge(walk->view->machine, &choice->request, end.file->path, end.place.origin)
                     : NULL;
        if (gets && gets->verdict == SHIM_FIT &&
            is_acceptable(gets, &(struct acceptor){resolution, .choice = choice}))
            return take(choice, gets);
    }
    return false;
}

// Chooses a second copy for the new code alone, if the loaded one is not its own or lacks its symbols. There
// is never a second driver.
static void choose_beside_loaded(struct resolution *resolution, const struct resolved *resolved,
                                 struct choice *choice)
{
    struct walk *walk = &resolution->walk;
    choice->is_scoped = resolved != walk->root;
    if (choice->request.name.library->traits & SHIM_THE_DRIVER ||
        take_displaced_copy(walk, resolved, choice) || !choice->request.symbols.count)
        return;
    choice->rejected = judge(walk, &choice->request, resolved->result->path);
    if (choice->rejected && choice->rejected->verdict == SHIM_LACKS_NAMES)
        take_replacement(resolution, choice);
}

// Judges the file that the loader would take, and replaces it if it is missing or will not do.
static void choose_library(struct resolution *resolution, const struct resolved *resolved,
                           struct choice *choice)
{
    struct walk *walk = &resolution->walk;
    const struct shim_name *name = &choice->request.name;
    const struct shim_candidate *gets =
        judge(walk, &choice->request, resolved->end.file ? resolved->end.file->path : NULL);
    // A stand-in finds the real library by itself.
    if (gets && gets->verdict == SHIM_STAND_IN)
        return;
    if (gets && shim_serves_as_found(name, gets)) {
        take_if_asked_for(resolution, choice, gets);
        return;
    }
    choice->rejected = gets;
    if (*name->version || name->library->traits & SHIM_THE_DRIVER ||
        shim_own_path(walk->view->machine).count || !take_reachable_version(resolution, choice))
        take_replacement(resolution, choice);
}

bool choose_for(struct resolution *resolution, const struct resolved *resolved)
{
    struct walk *walk = &resolution->walk;
    // What the user has preloaded answers to its SONAME.
    const char *file = resolved->is_preload ? resolved->result->object.soname : resolved->name;
    if (!file || strchr(file, '/'))
        return false;
    const struct choice *old = choice_for(walk, file);
    struct choice choice = {.name = file};
    struct shim_name name;
    if (!old && !resolved->is_preload && choose_from_family(walk, resolved, &choice) &&
        !shim_listed(&resolution->rejected, choice.file))
        return record(walk, choice);
    if (!shim_name_parse(arena_of(resolution), file, &name))
        return false;
    choice = (struct choice){file, .request = request_for(walk, resolved, &name), .part_of = choice.part_of};
    // A name is looked at again only if more is asked of it.
    choice.symbol_count = choice.request.symbols.count;
    if (old && old->symbol_count >= choice.symbol_count)
        return false;
    (resolved->is_loaded || resolved->is_preload ? choose_beside_loaded : choose_library)(resolution,
                                                                                          resolved, &choice);
    return record(walk, choice);
}

static bool is_linked(const struct walk *walk, const struct shim_library *library)
{
    struct shim_name name;
    FOR_EACH (const struct resolved, resolved, walk->names)
        if (shim_name_parse(walk->view->machine->arena, shim_base_name(resolved->name), &name) &&
            name.library == library)
            return true;
    return false;
}

// Supplies a library for symbols that are not linked. A symbol names no version, so nothing is supplied if
// two installed versions have them all.
static bool choose_for_symbols(struct resolution *resolution, const struct shim_module *importer,
                               const struct shim_library *library, const struct shim_strings *symbols)
{
    struct walk *walk = &resolution->walk;
    struct shim_arena *arena = arena_of(resolution);
    struct shim_strings files = shim_file_names_for(arena, walk->process.platform, library->name);
    struct choice real = {0};
    struct choice standing_in = {0};
    FOR_EACH (const char, file, files) {
        struct choice choice = {file,
                                {.process = &walk->process, .symbols = *symbols},
                                .is_scoped = true,
                                .is_unlinked = true,
                                .symbol_count = symbols->count};
        shim_push(arena, &choice.request.needers, importer);
        if (choice_for(walk, file) || !shim_name_parse(arena, file, &choice.request.name) ||
            !shim_suits_modules(arena, &walk->modules, &choice.request.name) ||
            !shim_suits_modules(arena, &walk->view->process.modules, &choice.request.name))
            continue;
        const struct shim_candidate *found = find(resolution, &choice);
        if (found && !first_undefined(walk, &choice.request, found->module.path)) {
            if (real.file)
                return false;
            real = choice;
            take(&real, found);
        } else if (!standing_in.file && take_stand_in(resolution, &choice)) {
            standing_in = choice;
        }
    }
    return (real.file || standing_in.file) && record(walk, real.file ? real : standing_in);
}

// Looks for one library whose symbols the module calls, and that nothing links to or defines.
static bool choose_for_importer(struct resolution *resolution, const struct shim_module *importer)
{
    struct walk *walk = &resolution->walk;
    SHIM_LIST(libraries, const struct shim_library) seen = {0};
    FOR_EACH (const char, import, importer->object.imports) {
        const struct shim_library *library = shim_symbol_owner(import);
        if (shim_holds(&seen, library))
            continue;
        shim_push(arena_of(resolution), &seen, library);
        struct shim_strings all = {0};
        struct shim_strings undefined = {0};
        if (!is_linked(walk, library))
            shim_add_imports(arena_of(resolution), &importer->object, library, &all);
        FOR_EACH (const char, symbol, all)
            if (!is_defined(walk, symbol))
                shim_push(arena_of(resolution), &undefined, symbol);
        if (undefined.count &&
            !(walk->load.kind == LOAD_START && opens_it_first(arena_of(resolution), importer, library)) &&
            choose_for_symbols(resolution, importer, library, &undefined))
            return true;
    }
    return false;
}

// For code that calls one of NVIDIA's libraries without linking to it.
bool choose_for_unlinked_code(struct resolution *resolution)
{
    const struct walk *walk = &resolution->walk;
    // While a dependency is missing, there is no telling what it would bring.
    if (first_unresolved(walk) || !system_of(walk->process.platform)->has_global_scope)
        return false;
    // What is opened with lazy binding may yet get the library from its host. NVIDIA's own import each
    // other's names.
    FOR_EACH (const struct shim_module, module, walk->modules)
        if (module->object.imports.count &&
            (walk->load.kind == LOAD_START || walk->load.binds_now || module->object.binds_now) &&
            !shim_is_nvidias(arena_of(resolution), shim_base_name(module->path)) &&
            choose_for_importer(resolution, module))
            return true;
    return false;
}

// Which of NVIDIA's libraries the loader would miss or get wrong in one dlopen, and what is to serve instead.
#include "follower/opening.h"

#include "base/text.h"
#include "finder/edition.h"
#include "finder/family.h"

#include <dlfcn.h>

// docs/limits.md states these.
enum {
    MOST_CHOICES = 64,
    MOST_SYMBOLS_TRACED = 64
};

static void walk(struct opening *opening)
{
    struct shim_closure *closure = &opening->closure;
    shim_closure_clear(closure);
    closure->overrides.count = 0;
    FOR_EACH (const struct choice, choice, opening->choices) {
        const struct shim_override *override =
            choice->file ? KEEP(opening->arena, struct shim_override,
                                &((struct shim_override){choice->name, choice->file}))
                         : NULL;
        if (override)
            shim_push(opening->arena, &closure->overrides, override);
    }
    opening->root = shim_closure_open(closure, opening->caller, opening->name);
    FOR_EACH (const struct choice, choice, opening->choices)
        if (choice->is_unlinked && choice->file)
            shim_closure_open(closure, opening->caller, choice->name);
}

static struct choice *choice_for(const struct opening *opening, const char *name)
{
    FOR_EACH (struct choice, choice, opening->choices)
        if (shim_equal(choice->name, name))
            return choice;
    return NULL;
}

// Returns whether the closure changes.
static bool record(struct opening *opening, struct choice choice)
{
    struct choice *old = choice_for(opening, choice.name);
    if (old && !choice.file) {
        old->symbol_count = choice.symbol_count;
    } else if (old) {
        choice.is_global |= old->is_global;
        choice.is_unlinked |= old->is_unlinked;
        *old = choice;
    } else if ((old = KEEP(opening->arena, struct choice, &choice)) != NULL) {
        shim_push(opening->arena, &opening->choices, old);
    }
    return choice.file != NULL;
}

static bool is_in_scope_of(const char *loaded, const char *symbol)
{
    void *library = next_dlopen(loaded, RTLD_LAZY | RTLD_NOLOAD);
    bool is_there = library && true_dlsym(library, symbol);
    if (library)
        dlclose(library);
    return is_there;
}

// Many names only look like NVIDIA's.
static bool is_defined(const struct opening *opening, const char *symbol)
{
    if (is_in_scope_of(NULL, symbol))
        return true;
    FOR_EACH (const struct shim_step, step, opening->closure.steps)
        if (step->result && !shim_is_runtime_library(step->name) &&
            (step->is_loaded ? is_in_scope_of(step->file, symbol)
                             : shim_exports_all(opening->arena, step->file,
                                                &(struct shim_texts){.items = &symbol, .count = 1})))
            return true;
    return false;
}

// Where its needers do not tell their CUDA, the code that is about to be loaded with them may.
static void add_witnesses(struct opening *opening, struct shim_request *request)
{
    FOR_EACH (const struct shim_module, needer, request->needers)
        if (shim_cuda_majors(opening->arena, &needer->object))
            return;
    FOR_EACH (const struct shim_module, module, opening->closure.modules)
        if (!shim_is_nvidias(opening->arena, shim_base_name(module->path)) &&
            shim_cuda_majors(opening->arena, &module->object))
            shim_push(opening->arena, &request->needers, module);
}

static struct shim_request request_for(struct opening *opening, const struct shim_step *step,
                                       const struct shim_name *name)
{
    struct shim_request request = {*name, .process = &opening->process};
    FOR_EACH (const struct shim_module, module, opening->closure.modules) {
        if (!shim_listed(&module->object.needed, step->name))
            continue;
        shim_push(opening->arena, &request.needers, module);
        shim_add_imports(opening->arena, &module->object, name->library, &request.symbols);
    }
    if (!request.needers.count)
        shim_push(opening->arena, &request.needers, step->needer);
    if (shim_spans_cuda_majors(name))
        add_witnesses(opening, &request);
    return request;
}

// With the symbols that come from elsewhere taken out of the request. NULL if there is no file.
static const struct shim_candidate *judge(struct opening *opening, struct shim_request *request,
                                          const char *file)
{
    const struct shim_candidate *gets =
        file ? shim_judge(&opening->machine, request, file, "the loader") : NULL;
    if (!gets || gets->verdict != SHIM_LACKS_NAMES)
        return gets;
    struct shim_texts own = {0};
    size_t traced = 0;
    FOR_EACH (const char, symbol, request->symbols)
        if (shim_listed_in_order(&gets->module.object.exports, symbol) || ++traced > MOST_SYMBOLS_TRACED ||
            !is_defined(opening, symbol))
            shim_push(opening->arena, &own, symbol);
    request->symbols = own;
    return shim_judge(&opening->machine, request, file, "the loader");
}

static bool is_acceptable(struct shim_candidate *candidate, void *context)
{
    struct opening *opening = context;
    struct shim_name name;
    if (shim_listed(&opening->failed_files, candidate->module.path))
        return shim_reject(candidate, SHIM_FAILED, "failed to load");
    // A name with no version is for the major version that the process has.
    bool is_unversioned = shim_ends_with(opening->name, ".so") && !strchr(opening->name, '/');
    return !is_unversioned || !candidate->module.object.soname ||
           !shim_name_parse(opening->arena, candidate->module.object.soname, &name) ||
           shim_suits_modules(opening->arena, &opening->process.modules, &name);
}

static const struct shim_candidate *find(struct opening *opening, const struct shim_request *request)
{
    return shim_search(&opening->machine, request, is_acceptable, opening).chosen;
}

// A failed dlopen is an answer, on which code falls back to the CPU. So an empty stand-in has to be asked
// for.
static bool may_stand_in(struct opening *opening, const struct shim_name *name)
{
    unsigned traits = name->library->traits;
    if (traits & SHIM_FULLY_REPLACED || !follower()->is_gpu_optional)
        return traits & SHIM_FULLY_REPLACED;
    // By name, only the driver's has a true answer to give. Old releases of nvJitLink work only if the driver
    // is absent or has a GPU.
    return !shim_equal(name->file, opening->name) ||
           (traits & SHIM_THE_DRIVER &&
            !shim_starts_with(shim_base_name(opening->caller->path), "libnvJitLink"));
}

// A stub is no such failure, and its place can always be taken.
static const char *stand_in_for(struct opening *opening, const struct shim_request *request,
                                bool replaces_stub)
{
    const char *file = shim_stand_in_file(opening->arena, SHIM_HOST_PLATFORM, &request->name);
    const char *path = file && (replaces_stub || may_stand_in(opening, &request->name))
                           ? beside_follower(opening->arena, file)
                           : NULL;
    return path && !shim_listed(&opening->failed_files, path) &&
                   shim_exports_all(opening->arena, path, &request->symbols)
               ? path
               : NULL;
}

// For a step that ends on nothing, or on a wrong copy. NULL if nothing is better.
static const char *replacement_for(struct opening *opening, const struct shim_request *request,
                                   const struct shim_candidate *gets)
{
    const struct shim_candidate *found = find(opening, request);
    // Code may merely be trying a name, and then the packages are not worth reading.
    bool is_toolkits = !(request->name.library->traits & (SHIM_WITH_DRIVER | SHIM_FULLY_REPLACED));
    const char *shared = is_toolkits && (found || !shim_equal(request->name.file, opening->name))
                             ? copy_for_all_packages(opening, request->name.file)
                             : NULL;
    struct shim_candidate *verdict =
        shared ? shim_judge(&opening->machine, request, shared, "for all packages") : NULL;
    if (verdict && verdict->verdict == SHIM_FIT && is_acceptable(verdict, opening))
        return shared;
    if (found && found->verdict == SHIM_FIT)
        return found->module.path;
    // A real library that loads, if only to report its own error, is not hidden behind a stand-in.
    bool is_useless = !gets || gets->verdict == SHIM_DEFECTIVE || gets->verdict == SHIM_STUB ||
                      gets->verdict == SHIM_LACKS_NAMES;
    const char *stand_in =
        is_useless ? stand_in_for(opening, request, gets && gets->verdict == SHIM_STUB) : NULL;
    // One with no stand-in goes first, since --gpu-optional will not help then.
    if (is_useless && !stand_in && !shim_equal(request->name.file, opening->name) &&
        (!opening->missed || !shim_stand_in_file(opening->arena, SHIM_HOST_PLATFORM, &request->name)))
        opening->missed = request->name.file;
    return stand_in ? stand_in : found && (!gets || gets->defect) ? found->module.path : NULL;
}

// The member of the needer's family that was installed with it, if the loader would take none, or another's.
static const char *own_part(struct opening *opening, const struct shim_step *step)
{
    struct shim_arena *arena = opening->arena;
    const struct shim_module *needer = step->needer;
    struct shim_request request = {.process = &opening->process};
    if (step->is_loaded || !needer->object.soname ||
        !shim_name_parse(arena, needer->object.soname, &request.name) ||
        !shim_match(request.name.library->family, step->name))
        return NULL;
    // A dependency is checked by its symbols, unless it is we who have brought in its needer.
    const struct choice *brought = choice_for(opening, needer->object.soname);
    if (step->file && step != opening->root && !(brought && brought->file))
        return NULL;
    const struct shim_candidate *head = shim_judge(&opening->machine, &request, needer->path, "");
    struct shim_modules family =
        head ? shim_family_of(arena, request.name.library, head, request.name.library->family)
             : (struct shim_modules){0};
    FOR_EACH (const struct shim_module, member, family)
        if (shim_equal(member->object.soname, step->name) &&
            !shim_listed(&opening->failed_files, member->path))
            return step->result && shim_is_same_build(&step->result->object, &member->object) ? NULL
                                                                                              : member->path;
    return NULL;
}

static const char *asked_for_by_user(struct opening *opening, const struct shim_request *request,
                                     const struct shim_candidate *gets)
{
    const struct shim_candidate *found =
        shim_os_variable(opening->arena, "CUDASHIM_PATH") ? find(opening, request) : NULL;
    return found && found->verdict == SHIM_FIT && found->route == SHIM_BY_OWN_PATH &&
                   !shim_same_file(&found->module.object.file, &gets->module.object.file)
               ? found->module.path
               : NULL;
}

// What we loaded for other code must not take the place of the copy that this code would have found.
static const char *displaced_copy(struct opening *opening, struct shim_request *request,
                                  const struct shim_step *step)
{
    if (!was_supplied(step->file) || shim_os_variable(opening->arena, "CUDASHIM_PATH"))
        return NULL;
    const struct shim_candidate *own =
        judge(opening, request, shim_closure_search(&opening->closure, step->needer, step->name).file);
    struct shim_file_info supplied = shim_os_stat(opening->arena, step->file);
    return own && own->verdict == SHIM_FIT && !shim_same_file(&own->module.object.file, &supplied)
               ? own->module.path
               : NULL;
}

// A system directory is too large to list, so the finder would come to its versioned files late.
static const char *reachable_version(struct opening *opening, const struct shim_request *request)
{
    struct shim_texts files = shim_file_names_for(opening->arena, SHIM_HOST_PLATFORM, request->name.file);
    FOR_EACH (const struct shim_module, module, opening->process.modules)
        if (shim_listed(&files, module->object.soname) && !module->object.is_stand_in)
            return NULL;
    FOR_EACH (const char, file, files) {
        const char *path = shim_closure_search(&opening->closure, opening->caller, file).file;
        struct shim_candidate *gets =
            path ? shim_judge(&opening->machine, request, path, "the loader") : NULL;
        if (gets && gets->verdict == SHIM_FIT && is_acceptable(gets, opening))
            return path;
    }
    return NULL;
}

static const char *file_for(struct opening *opening, const struct shim_step *step,
                            struct shim_request *request)
{
    bool is_driver = request->name.library->traits & SHIM_THE_DRIVER;
    // There is never a second driver.
    if (step->is_loaded && is_driver)
        return NULL;
    const char *file = step->is_loaded ? displaced_copy(opening, request, step) : NULL;
    if (file)
        return file;
    const struct shim_candidate *gets = judge(opening, request, step->file);
    if (step->is_loaded)
        return gets && gets->verdict == SHIM_LACKS_NAMES ? replacement_for(opening, request, gets) : NULL;
    if (gets && gets->verdict == SHIM_STAND_IN)
        return NULL;
    if (gets && shim_serves_as_found(&request->name, gets))
        return asked_for_by_user(opening, request, gets);
    if (step == opening->root && !gets && may_be_probe(opening, &request->name))
        return NULL;
    if (!*request->name.version && !is_driver && !shim_os_variable(opening->arena, "CUDASHIM_PATH"))
        file = reachable_version(opening, request);
    return file ? file : replacement_for(opening, request, gets);
}

// Returns whether the closure changes.
static bool choose_for(struct opening *opening, const struct shim_step *step)
{
    const struct choice *old = choice_for(opening, step->name);
    const char *part = old ? NULL : own_part(opening, step);
    struct shim_name name;
    if (part || !shim_name_parse(opening->arena, step->name, &name))
        return part && record(opening, (struct choice){step->name, .file = part});
    struct shim_request request = request_for(opening, step, &name);
    struct choice choice = {step->name, request.symbols.count,
                            .is_global = step->is_loaded && step != opening->root};
    if (old && old->symbol_count >= choice.symbol_count)
        return false;
    choice.file = file_for(opening, step, &request);
    return record(opening, choice);
}

static bool is_linked(const struct opening *opening, const struct shim_library *library)
{
    struct shim_name name;
    FOR_EACH (const struct shim_step, step, opening->closure.steps)
        if (shim_name_parse(opening->arena, shim_base_name(step->name), &name) && name.library == library)
            return true;
    return false;
}

// A symbol names no version, so a library is supplied only where one version alone could be meant.
static bool choose_for_symbol(struct opening *opening, const struct shim_module *importer, const char *symbol)
{
    struct shim_texts files =
        shim_file_names_for(opening->arena, SHIM_HOST_PLATFORM, shim_symbol_owner(symbol)->name);
    struct choice real = {.is_global = true, .is_unlinked = true};
    struct choice standing_in = real;
    FOR_EACH (const char, file, files) {
        struct shim_request request = {.process = &opening->process,
                                       .needers = {.items = &importer, .count = 1},
                                       .symbols = {.items = &symbol, .count = 1}};
        if (choice_for(opening, file) || !shim_name_parse(opening->arena, file, &request.name) ||
            !shim_suits_modules(opening->arena, &opening->closure.modules, &request.name) ||
            !shim_suits_modules(opening->arena, &opening->process.modules, &request.name))
            continue;
        const struct shim_candidate *found = find(opening, &request);
        if (found && shim_exports_all(opening->arena, found->module.path, &request.symbols)) {
            if (real.file)
                return false;
            real.name = file;
            real.file = found->module.path;
        } else if (!standing_in.file) {
            standing_in.name = file;
            standing_in.file = stand_in_for(opening, &request, false);
        }
    }
    return (real.file || standing_in.file) && record(opening, real.file ? real : standing_in);
}

static bool choose_for_unlinked_code(struct opening *opening)
{
    size_t traced = 0;
    // While a dependency is missing, there is no telling what it would bring.
    FOR_EACH (const struct shim_step, step, opening->closure.steps)
        if (!step->result)
            return false;
    FOR_EACH (const struct shim_module, module, opening->closure.modules) {
        // With lazy binding, the host may yet bring the library. NVIDIA's own import each other's names.
        if ((!(opening->mode & RTLD_NOW) && !module->object.binds_now) ||
            shim_is_nvidias(opening->arena, shim_base_name(module->path)))
            continue;
        FOR_EACH (const char, symbol, module->object.imports)
            if (!is_linked(opening, shim_symbol_owner(symbol)) && !is_in_scope_of(NULL, symbol) &&
                ++traced <= MOST_SYMBOLS_TRACED && !is_defined(opening, symbol) &&
                choose_for_symbol(opening, module, symbol))
                return true;
    }
    return false;
}

static bool choose_one(struct opening *opening)
{
    FOR_EACH (const struct shim_step, step, opening->closure.steps)
        if (!strchr(step->name, '/') && choose_for(opening, step))
            return true;
    return choose_for_unlinked_code(opening);
}

void choose_libraries(struct opening *opening)
{
    int count = 0;
    do
        walk(opening);
    while (count++ < MOST_CHOICES && !opening->arena->failed && !shim_is_cut_short(&opening->closure) &&
           choose_one(opening));
}

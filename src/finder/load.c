#include "finder/load.h"

#include "base/text.h"
#include "finder/family.h"
#include "finder/loader_order.h"
#include "os/linking.h"

// cuSOLVER needs cuSPARSE, which needs nvJitLink. Anything much deeper is a cycle.
enum {
    DEEPEST_DEPENDENCY = 4
};

struct attempt {
    struct shim_machine *machine;
    const struct shim_request *request;
    enum shim_verdict worst;
    int depth;
    const struct shim_module *rival; // the loaded module that the name leads to, if any
    void *handle;
};

static shim_acceptor load_candidate;

// The stand-in that this code is a part of, or NULL.
const struct shim_module *shim_own_stand_in(const struct shim_process *process)
{
    static const char in_this_module = 0;
    const struct shim_module *self = shim_module_at(process, &in_this_module);
    return self && self->object.is_stand_in ? self : NULL;
}

// Where each release numbers its DLL anew, one stand-in serves under all those names.
static void take_own_file_name(struct shim_arena *arena, struct shim_request *request)
{
    const struct shim_module *self =
        request->name.library->dll_numbers ? shim_own_stand_in(request->process) : NULL;
    struct shim_name own;
    if (self && shim_is_dll(self->path) && shim_name_parse(arena, shim_base_name(self->path), &own) &&
        own.library == request->name.library)
        request->name = own;
}

bool shim_request_in_process(struct shim_arena *arena, const char *file, const void *caller,
                             struct shim_process *process, struct shim_request *request)
{
    *request = (struct shim_request){.process = process};
    if (!shim_name_parse(arena, file, &request->name))
        return false;
    shim_this_process(arena, process);
    take_own_file_name(arena, request);
    request->needers = shim_needers_of(arena, process, &request->name);
    // With no dependency, the code opened the library by name or calls it unlinked.
    const struct shim_module *calling = shim_module_at(process, caller);
    if (calling && !calling->object.is_stand_in && !shim_holds(&request->needers, calling))
        shim_push(arena, &request->needers, calling);
    if (!request->needers.count && process->program)
        shim_push(arena, &request->needers, process->program);
    return true;
}

static void *open_file(struct shim_arena *arena, const char *path, bool global, const char **error)
{
    if (!shim_os_is_absolute(path))
        path = shim_os_real_path(arena, path);
    return arena->failed ? NULL : shim_os_load(arena, path, global, error);
}

// Where no real copy will do, a stand-in lets the library that needs it run until it makes a call.
static bool load_stand_in(struct attempt *attempt, const struct shim_outcome *outcome)
{
    struct shim_arena *arena = attempt->machine->arena;
    const struct shim_request *request = attempt->request;
    struct shim_candidates candidates = {0};
    const struct shim_module *self = shim_own_stand_in(request->process);
    if (self) {
        const char *home = shim_directory_of(arena, shim_os_real_path(arena, self->path));
        shim_push(
            arena, &candidates,
            shim_judge(attempt->machine, request, shim_path(arena, home, request->name.file), "cudashim"));
    }
    shim_push_all(arena, &candidates, &outcome->candidates);
    const char *error = NULL;
    FOR_EACH (const struct shim_candidate, candidate, candidates)
        if (candidate && candidate->verdict == SHIM_STAND_IN &&
            open_file(arena, candidate->module.path, attempt->rival != NULL, &error))
            return true;
    return false;
}

// NOLINTBEGIN(misc-no-recursion): bounded by DEEPEST_DEPENDENCY
// Returns NULL, or why the dependency cannot be had.
static const char *load_dependency(const struct attempt *outer, const struct shim_module *needer,
                                   const struct shim_name *name)
{
    struct shim_arena *arena = outer->machine->arena;
    struct shim_request request = {.name = *name, .process = outer->request->process};
    shim_push(arena, &request.needers, needer);
    shim_add_imports(arena, &needer->object, name->library, &request.symbols);
    struct attempt attempt = {outer->machine, &request, SHIM_FIT, outer->depth + 1,
                              .rival = shim_loaded_as(request.process, name->file)};
    // A later cuBLAS may import a name from its cuBLASLt that the stand-in for that has never heard of.
    if (attempt.rival && attempt.rival->object.is_stand_in &&
        shim_exports_all(arena, attempt.rival->path, &request.symbols))
        return NULL;
    // Windows has no global scope in which to get ahead of a loaded copy, and Wine would abort at the call.
    const struct shim_candidate *only = attempt.rival && shim_is_dll(name->file)
                                            ? shim_judge_loaded(outer->machine, &request, attempt.rival)
                                            : NULL;
    if (only)
        return only->verdict == SHIM_FIT ? NULL : shim_describe(arena, only);
    struct shim_outcome outcome = shim_search(outer->machine, &request, load_candidate, &attempt);
    if (attempt.handle || load_stand_in(&attempt, &outcome))
        return NULL;
    return shim_explain_failure(arena, &request, &outcome);
}

// Once a library is loaded by path, the loader gives it to whoever asks for its SONAME.
static void load_relative(struct shim_arena *arena, const struct shim_modules *family,
                          const struct shim_module *member, int depth)
{
    FOR_EACH (const struct shim_module, other, *family)
        if (depth < DEEPEST_DEPENDENCY && shim_listed(&member->object.needed, other->object.soname))
            load_relative(arena, family, other, depth + 1);
    const char *error = NULL;
    open_file(arena, member->path, false, &error);
}

// A library from a directory that the loader does not search would miss its own relatives.
static void load_family(const struct attempt *attempt, const struct shim_candidate *main_library)
{
    struct shim_arena *arena = attempt->machine->arena;
    const struct shim_request *request = attempt->request;
    const struct shim_library *library = request->name.library;
    if (!library->opens || shim_loader_reaches(attempt->machine, request->process, &main_library->module,
                                               request->name.file, &main_library->module.object.file))
        return;
    bool needs_relatives = false;
    FOR_EACH (const char, needed, main_library->module.object.needed)
        needs_relatives |= shim_match(library->family, needed);
    struct shim_modules family =
        shim_family_of(arena, library, main_library, needs_relatives ? library->family : library->opens);
    FOR_EACH (const struct shim_module, member, family)
        if (shim_listed(&main_library->module.object.needed, member->object.soname) ||
            shim_match(library->opens, member->object.soname))
            load_relative(arena, &family, member, 0);
}

static const char *load_dependencies(const struct attempt *attempt, const struct shim_candidate *candidate)
{
    struct shim_name name;
    FOR_EACH (const char, needed, candidate->module.object.needed) {
        if (attempt->depth >= DEEPEST_DEPENDENCY ||
            !shim_name_parse(attempt->machine->arena, needed, &name) ||
            name.library == attempt->request->name.library)
            continue;
        const char *error = load_dependency(attempt, &candidate->module, &name);
        if (error)
            return error;
    }
    load_family(attempt, candidate);
    return NULL;
}

static bool load_candidate(struct shim_candidate *candidate, void *context)
{
    struct attempt *attempt = context;
    struct shim_arena *arena = attempt->machine->arena;
    if (candidate->verdict > attempt->worst)
        return false;
    const char *path = candidate->module.path;
    // The name leads to an older copy, and only the global scope is searched ahead of that.
    bool global = attempt->rival && !shim_equal(attempt->rival->path, path);
    const char *error = candidate->loaded ? NULL : load_dependencies(attempt, candidate);
    if (!error)
        attempt->handle = candidate->loaded ? shim_os_load(arena, path, global, &error)
                                            : open_file(arena, path, global, &error);
    return attempt->handle ||
           shim_reject(candidate, SHIM_FAILED,
                       shim_format(arena, "failed to load: %s", error ? error : "no memory"));
}
// NOLINTEND(misc-no-recursion)

struct shim_loaded shim_load(struct shim_machine *machine, const struct shim_request *request,
                             enum shim_verdict worst)
{
    struct attempt attempt = {.machine = machine, .request = request, .worst = worst};
    struct shim_outcome outcome = shim_search(machine, request, load_candidate, &attempt);
    return (struct shim_loaded){attempt.handle, outcome};
}

void *shim_load_candidate(struct shim_machine *machine, const struct shim_request *request,
                          struct shim_candidate *candidate)
{
    struct attempt attempt = {.machine = machine, .request = request, .worst = SHIM_LACKS_NAMES};
    load_candidate(candidate, &attempt);
    return attempt.handle;
}

const struct shim_candidate *shim_nearest_miss(const struct shim_outcome *outcome)
{
    const struct shim_candidate *nearest = NULL;
    FOR_EACH (const struct shim_candidate, candidate, outcome->candidates) {
        if (candidate->verdict == SHIM_FAILED)
            return candidate;
        // A stub, or the placeholder that container images keep, is no sign of an installation.
        if (!nearest && candidate->verdict != SHIM_STAND_IN && candidate->verdict != SHIM_STUB &&
            candidate->verdict != SHIM_UNTRUSTED && candidate->defect != SHIM_EMPTY)
            nearest = candidate;
    }
    return nearest;
}

const char *shim_explain_failure(struct shim_arena *arena, const struct shim_request *request,
                                 const struct shim_outcome *outcome)
{
    const struct shim_candidate *miss = shim_nearest_miss(outcome);
    if (!miss)
        return shim_format(arena, "no real %s was found", request->name.file);
    const char *text =
        shim_format(arena, "no usable %s was found: %s", request->name.file, shim_describe(arena, miss));
    return shim_replace(arena, text, "\n", "\\n");
}

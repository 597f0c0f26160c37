// The calls of the loader that one launch makes, in their order.
#include "engine/lookup.h"

#include "engine/driver.h"
#include "engine/family.h"
#include "inputs/openings.h"
#include "os/paths.h"
#include "resolve/family.h"

static struct opening *begin(struct prediction *prediction, enum opening_kind kind, const char *key)
{
    struct opening *opening = NEW(prediction->engine->arena, struct opening);
    *opening = (struct opening){kind, key, .is_optional = kind != OPENING_START && kind != OPENING_MODULE};
    return opening;
}

// A guess must not decide what the others get, so it does not stay.
static void keep(struct prediction *prediction, struct opening *opening)
{
    struct shim_arena *arena = prediction->engine->arena;
    bool is_guess = opening->kind == OPENING_GUESS || opening->kind == OPENING_PART;
    opening->stays = opening->kind == OPENING_START || (opening->loads && !is_guess);
    shim_push(arena, &prediction->openings, opening);
    map_add(arena, &prediction->by_key, opening->key, opening);
    FOR_EACH (struct lookup, lookup, opening->lookups)
        if (lookup->without)
            shim_push(arena, &prediction->chosen, lookup);
    for (size_t i = 0; !is_guess && i < opening->objects.count; i++) {
        shim_push(arena, &prediction->home.modules, opening->objects.items[i]->home);
        if (opening->stays)
            shim_push(arena, &prediction->view.process.modules, &opening->objects.items[i]->module);
    }
}

static struct shim_texts preloads_of(const struct prediction *prediction)
{
    struct shim_arena *arena = prediction->engine->arena;
    const struct plan *plan = prediction->conditions.plan;
    struct shim_texts preloads = {0};
    if (prediction->home.is_secure)
        return preloads;
    shim_push_all(arena, &preloads, &prediction->engine->settings.preloads);
    for (size_t i = 0; plan && i < plan->links.count; i++)
        if (plan->links.items[i]->placement == PLACE_PRELOAD)
            shim_push(arena, &preloads, preload_path(arena, plan->links.items[i]));
    return preloads;
}

static void start_process(struct prediction *prediction)
{
    const char *program = prediction->launch->program;
    struct opening *start = begin(prediction, OPENING_START, "");
    start->is_global = true;
    load(prediction, start,
         (struct load_request){LOAD_START,
                               program ? shim_os_real_path(prediction->engine->arena, program) : NULL,
                               .preloads = preloads_of(prediction),
                               .is_for_command = is_for_command(prediction->launch, start)},
         NEED_DEPENDENCY);
    keep(prediction, start);
}

// Observation beats prediction. With lazy binding, a load succeeds although symbols are missing.
static void take_as_seen(struct opening *opening, struct seen_result seen)
{
    opening->seen = seen;
    opening->loads |= seen.has_loaded && !opening->gaps.count;
}

static struct opening *open_file(struct prediction *prediction, const struct opened_file *file)
{
    struct opening *opening =
        begin(prediction, file->is_optional ? OPENING_PLUG_IN : OPENING_MODULE, file->path);
    const struct reading *reading = read_object(prediction->engine, file->path);
    const char *path =
        strchr(file->path, '/') ? file->path : shim_path(prediction->engine->arena, ".", file->path);
    opening->package = file->package;
    // A package may ship the libraries of several platforms.
    opening->loads = reading->defect == SHIM_ABSENT ||
                     (!reading->defect && reading->object.platform != prediction->home.platform);
    if (!opening->loads)
        load(prediction, opening,
             (struct load_request){LOAD_DLOPEN, path, .binds_now = true,
                                   is_for_command(prediction->launch, opening)},
             NEED_DEPENDENCY);
    take_as_seen(opening, file->seen);
    opening->is_global = file->is_global && opening->loads;
    opening->is_dispensable = file->is_dispensable;
    opening->is_speculative = file->is_extra;
    return opening;
}

static bool would_get_further(const struct prediction *prediction, const struct opening *failed)
{
    FOR_EACH (const struct lookup, lookup, failed->lookups)
        if (loaded_as(prediction, lookup->name) && loaded_as(prediction, lookup->name) != lookup->result)
            return true;
    return false;
}

// A failed call leaves nothing loaded. Python may well open the file that brings in what was missing first.
static void open_files(struct prediction *prediction)
{
    const struct launch *launch = prediction->launch;
    struct openings failures = {0};
    struct opened_files failed_files = {0};
    FOR_EACH (const struct opened_file, file, launch->files) {
        struct opening *opening = open_file(prediction, file);
        if (opening->loads) {
            keep(prediction, opening);
        } else {
            shim_push(prediction->engine->arena, &failures, opening);
            shim_push(prediction->engine->arena, &failed_files, file);
        }
    }
    FOR_EACH (struct opening, failed, failures)
        keep(prediction,
             !failed_files.items[failed_at]->is_tried_once && would_get_further(prediction, failed)
                 ? open_file(prediction, failed_files.items[failed_at])
                 : failed);
}

static const char *key_for(const struct prediction *prediction, const char *name, const struct loaded *opener)
{
    return shim_format(prediction->engine->arena, "%s\001%s", name, opener ? opener->name.file : "");
}

// `opener` may be NULL.
static struct opening *try_name(struct prediction *prediction, enum opening_kind kind, struct loaded *opener,
                                const char *name)
{
    struct opening *opening = begin(prediction, kind, key_for(prediction, name, opener));
    load(prediction, opening,
         (struct load_request){LOAD_DLOPEN, name, opener ? &opener->module : NULL, .binds_now = true},
         NEED_BY_NAME);
    return opening;
}

static void open_name(struct prediction *prediction, struct loaded *opener, const struct opened_name *opened)
{
    struct opening *opening = begin(prediction, OPENING_GUESS, key_for(prediction, opened->name, opener));
    opening->is_optional = !opened->is_dependency && !opened->is_missed;
    opening->is_speculative = opened->is_unclaimed;
    opening->is_observed = opened->is_observed;
    load(prediction, opening,
         (struct load_request){opened->is_dependency ? LOAD_IMPORT : LOAD_DLOPEN, opened->name,
                               opener ? &opener->module : NULL, .binds_now = true,
                               is_for_command(prediction->launch, opening)},
         opened->is_dependency ? NEED_DEPENDENCY : NEED_BY_NAME);
    take_as_seen(opening, opened->seen);
    keep(prediction, opening);
}

static struct loaded *opener_in(struct prediction *prediction, const char *opener)
{
    if (shim_base_name(opener) == opener)
        return map_get(&prediction->by_name, opener);
    const char *identity = read_object(prediction->engine, opener)->identity;
    return identity ? map_get(&prediction->by_file, identity) : NULL;
}

static void open_names(struct prediction *prediction)
{
    FOR_EACH (const struct opened_name, name, prediction->launch->names) {
        struct loaded *opener = name->opener ? opener_in(prediction, name->opener) : prediction->program;
        if (opener || !name->opener || !name->only_with_opener)
            open_name(prediction, opener, name);
    }
    // Most programs open the driver by name, which no file tells.
    if (prediction->launch->may_open_driver)
        open_name(prediction, prediction->program,
                  &(struct opened_name){.name = shim_driver_file(prediction->home.platform)});
    // Numba asks for the link name first. It is ordinary to have none, but the one that there is may be a
    // stub.
    if (prediction->launch->may_open_driver && prediction->launch->sites.count &&
        prediction->engine->system->has_link_names &&
        look_for_at_home(prediction, prediction->program, DRIVER_LINK_NAME).route == SHIM_BY_LIBRARY_PATH)
        open_name(prediction, prediction->program,
                  &(struct opened_name){DRIVER_LINK_NAME, .is_unclaimed = true});
}

static struct opening *open_part(struct prediction *prediction, struct loaded *head, const char *name,
                                 const struct shim_module *expected)
{
    // A dependency is checked by its symbols.
    if (shim_listed(&head->module.object.needed, name))
        return NULL;
    struct opening *opening = try_name(prediction, OPENING_PART, head, name);
    opening->expected = expected;
    opening->is_optional = head->opening->is_optional;
    keep(prediction, opening);
    return opening;
}

// The helper searches as the program does, whichever DLL it is in. A copy that only a module's own order
// leads to is one that its host must load first, as PyTorch does.
static void open_delayed(struct prediction *prediction, struct loaded *importer, const char *name)
{
    struct opening *opening = begin(prediction, OPENING_GUESS, key_for(prediction, name, importer));
    struct lookup own = look_for(prediction, importer, name);
    struct loaded *searcher = prediction->program ? prediction->program : importer;
    bool is_presumed =
        own.file && !own.link && !shim_equal(own.path, look_for(prediction, searcher, name).path);
    opening->is_delayed = true;
    // Programs delay many of Windows' own DLLs, which not every edition has.
    opening->is_observed = shim_is_nvidias(prediction->engine->arena, name);
    load(prediction, opening,
         (struct load_request){LOAD_IMPORT, name, &importer->module,
                               .searcher = is_presumed ? NULL : &searcher->module},
         NEED_BY_NAME);
    if (opening->lookups.count) {
        opening->lookups.items[0]->is_presumed |= is_presumed;
        opening->lookups.items[0]->is_delayed = !is_presumed;
    }
    struct loaded *root = opening->roots.count ? opening->roots.items[0] : NULL;
    // Programs check the driver's version before they call its newer functions.
    if (root && (!comes_with_driver(&root->name) || root->module.object.is_stand_in))
        check_tied_imports(prediction->engine, opening, importer, root);
    keep(prediction, opening);
}

// What a library opens itself: DLLs that it loads at their first call, the driver, and its own parts.
static void open_for(struct prediction *prediction, struct loaded *object)
{
    FOR_EACH (const char, name, object->module.object.delayed)
        open_delayed(prediction, object, name);
    // Parts have no families of their own.
    if (!object->name.library || comes_with_driver(&object->name) || object->opening->kind == OPENING_PART)
        return;
    const char *outsider = outsider_of(&object->name);
    if (outsider && !links_to(&object->module.object, outsider))
        keep(prediction, try_name(prediction, OPENING_GUESS, object, outsider));
    if (object->name.library->traits & SHIM_OPENS_DRIVER && object->lookup->needer)
        keep(prediction,
             try_name(prediction, OPENING_GUESS, object, shim_driver_file(prediction->home.platform)));
    const struct family *family = family_of(prediction->engine, &object->name, object->lookup->file);
    FOR_EACH (const struct shim_module, member, family->members)
        open_part(prediction, object, member->object.soname, member);
    FOR_EACH (const char, name, family->absent)
        open_part(prediction, object, name, NULL);
    const char *other =
        family->members.count ? look_for_at_home(prediction, NULL, object->name.file).file : NULL;
    struct shim_texts foreign =
        other && read_object(prediction->engine, other) != object->reading
            ? parts_only_in(prediction->engine, &object->name, object->lookup->file, other)
            : (struct shim_texts){0};
    FOR_EACH (const char, name, foreign) {
        struct opening *opening = open_part(prediction, object, name, NULL);
        if (opening)
            opening->is_dispensable = true;
    }
}

bool is_programs_own(const struct prediction *prediction, const struct loaded *object)
{
    const struct lookup *lookup = object->lookup;
    return lookup->route != SHIM_BY_SYSTEM && lookup->route != SHIM_BY_SYSTEM32 && !object->is_drivers &&
           !shim_match("cudashim|cudashim.exe", shim_base_name(object->module.path)) &&
           !(lookup->needer && lookup->needer->name.library) &&
           !shim_is_nvidias(prediction->engine->arena, object->name.file);
}

// TensorFlow and ffmpeg depend on nothing of NVIDIA's, and open it all by name.
static void open_names_in_text(struct prediction *prediction, struct loaded *opener)
{
    struct shim_arena *arena = prediction->engine->arena;
    if (!opener->reading->guessed_names) {
        struct launch *found = NEW(arena, struct launch);
        struct shim_module module = {opener->lookup->file, .object = opener->module.object};
        add_openings_in_module(arena, found, &module, true);
        add_openings_of_xla(arena, found, &module);
        opener->reading->guessed_names = &found->names;
    }
    FOR_EACH (const struct opened_name, name, *opener->reading->guessed_names) {
        if (map_get(&prediction->searched, name_key(arena, name->name)))
            continue;
        struct opening *opening = try_name(prediction, OPENING_GUESS, opener, name->name);
        opening->is_from_text = true;
        keep(prediction, opening);
    }
}

static bool has_to_do_with_cuda(struct shim_arena *arena, const struct opening *opening)
{
    struct shim_name name;
    FOR_EACH (const struct lookup, lookup, opening->lookups)
        if (shim_name_parse(arena, lookup->name, &name) &&
            (lookup->need != NEED_BY_NAME || !is_the_driver(&name) || opening->is_observed))
            return true;
    FOR_EACH (const struct gap, gap, opening->gaps)
        if (gap->library)
            return true;
    return false;
}

static void open_for_libraries(struct prediction *prediction)
{
    struct map served = {0};
    FOR_EACH (const struct opening, opening, prediction->openings) {
        // What a package's interpreter has preloaded says nothing about the package.
        prediction->uses_cuda |= (opening_at || !prediction->launch->package) && !opening->is_from_text &&
                                 has_to_do_with_cuda(prediction->engine->arena, opening);
        // One that failed is not there to open anything.
        if (!opening->loads)
            continue;
        FOR_EACH (struct loaded, object, opening->objects)
            if (((object->name.library && opening->kind != OPENING_PART) ||
                 object->module.object.delayed.count) &&
                object->lookup->route != SHIM_BY_SYSTEM32 &&
                map_add(prediction->engine->arena, &served, object->reading->identity, object))
                open_for(prediction, object);
        FOR_EACH (struct loaded, object, opening->objects)
            if (prediction->engine->workload->guesses_names && opening->stays &&
                is_programs_own(prediction, object))
                open_names_in_text(prediction, object);
    }
}

static const char *joined(const struct engine *engine, const char *first, const char *second)
{
    if (!first || !second)
        return first ? first : second;
    return shim_format(engine->arena, "%s%s%s", first, engine->system->path_separator, second);
}

static bool gains_privileges(struct engine *engine, const char *program)
{
    static const bool answers[] = {false, true};
    if (program && !map_get(&engine->privileged, program))
        map_add(engine->arena, &engine->privileged, program, &answers[starts_privileged(program)]);
    return program && *(const bool *)map_get(&engine->privileged, program);
}

static void set_paths(struct prediction *prediction)
{
    const struct engine *engine = prediction->engine;
    const struct launch *launch = prediction->launch;
    const char *own = launch->own_library_path;
    const char *path = engine->settings.library_path;
    const char *directory = launch->directory ? launch->directory : engine->settings.current_directory;
    prediction->home = (struct shim_process){
        engine->platform,
        .library_path = joined(engine, joined(engine, own, path), launch->later_library_path),
        launch->dll_directories,
        launch->sites,
        .current_directory = engine->settings.starts_anywhere ? NULL : directory,
        .is_secure = gains_privileges(prediction->engine, launch->program)};
    if (prediction->home.is_secure)
        prediction->home.library_path = NULL;
    prediction->view = view_of(prediction->engine, prediction->home);
    struct shim_process *seen = &prediction->view.process;
    if (prediction->home.is_secure || !prediction->conditions.plan ||
        !prediction->conditions.plan->links.count)
        return;
    path = joined(engine, joined(engine, link_directory(PLACE_FIRST), path), link_directory(PLACE_LAST));
    seen->library_path = joined(engine, joined(engine, own, path), launch->later_library_path);
    if (!launch->dll_directories.count)
        return;
    // There Python ignores the library path, so a fix registers the link directories too.
    seen->dll_directories = (struct shim_texts){0};
    shim_push_all(engine->arena, &seen->dll_directories, &launch->dll_directories);
    shim_push(engine->arena, &seen->dll_directories, link_directory(PLACE_FIRST));
    shim_push(engine->arena, &seen->dll_directories, link_directory(PLACE_LAST));
}

struct prediction *predict(struct engine *engine, const struct launch *launch, struct conditions conditions)
{
    struct prediction *prediction = NEW(engine->arena, struct prediction);
    *prediction =
        (struct prediction){.engine = engine, launch, conditions, .memory_before = engine->arena->taken};
    set_paths(prediction);
    start_process(prediction);
    open_files(prediction);
    open_names(prediction);
    open_for_libraries(prediction);
    return prediction;
}

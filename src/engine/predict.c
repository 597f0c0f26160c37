// The calls of the loader that one launch makes, in their order.
#include "engine/lookup.h"

#include "engine/driver.h"
#include "engine/family.h"
#include "inputs/hook.h"
#include "inputs/launcher.h"
#include "inputs/openings.h"
#include "os/paths.h"

static struct opening *begin(struct prediction *prediction, enum opening_kind kind, const char *key)
{
    struct opening *opening = NEW(prediction->engine->arena, struct opening);
    *opening = (struct opening){kind, key, .is_optional = kind != OPENING_START && kind != OPENING_MODULE};
    return opening;
}

static void add_root(struct prediction *prediction, struct opening *opening, struct loaded *root)
{
    if (root)
        shim_push(prediction->engine->arena, &opening->roots, root);
}

// A guess must not decide what the others get, so it does not stay.
static void keep(struct prediction *prediction, struct opening *opening)
{
    struct shim_arena *arena = prediction->engine->arena;
    bool is_guess = opening->kind == OPENING_GUESS || opening->kind == OPENING_PART;
    opening->stays = opening->kind == OPENING_START || (opening->loads && !is_guess);
    if (opening->kind != OPENING_START)
        shim_push(arena, &prediction->openings, opening);
    for (size_t i = 0; !is_guess && i < opening->objects.count; i++)
        shim_push(arena, &prediction->home.modules, opening->objects.items[i]->home);
}

// The loader only warns of a preload that it cannot have.
static void preload(struct prediction *prediction, struct opening *start, struct lookup lookup)
{
    if (!is_loadable(prediction, &lookup))
        return;
    const char *soname = read_object(prediction->engine, lookup.file)->object.soname;
    lookup.name = soname ? soname : lookup.name;
    lookup.needer = prediction->program;
    lookup.to_beat = PLACE_PRELOAD;
    add_root(prediction, start, take(prediction, start, lookup));
}

static void preload_all(struct prediction *prediction, struct opening *start, const struct shim_texts *names)
{
    struct engine *engine = prediction->engine;
    FOR_EACH (const char, name, *names) {
        const char *path = strchr(name, '/') ? shim_expand_tokens(&engine->machine, engine->platform, name,
                                                                  prediction->seen.program)
                                             : NULL;
        struct lookup lookup =
            path ? look_at(prediction, path, "") : look_for(prediction, prediction->program, name);
        lookup.origin = "LD_PRELOAD";
        if (*name)
            preload(prediction, start, lookup);
    }
}

static void preload_links(struct prediction *prediction, struct opening *start)
{
    const struct plan *plan = prediction->conditions.plan;
    for (size_t i = 0; plan && i < plan->links.count; i++) {
        const struct link *link = plan->links.items[i];
        const char *path = preloads_by_path(link)
                               ? link->target
                               : shim_path(prediction->engine->arena, link_directory(PLACE_LAST), link->name);
        if (link->placement == PLACE_PRELOAD)
            preload(prediction, start,
                    (struct lookup){link->name, .file = link->target, path, link->origin, .link = link});
    }
}

static void start_process(struct prediction *prediction)
{
    struct engine *engine = prediction->engine;
    struct opening *start = begin(prediction, OPENING_START, "");
    start->is_global = start->stays = true;
    shim_push(engine->arena, &prediction->openings, start);
    const char *program = prediction->launch->program;
    struct lookup lookup = program ? look_at(prediction, shim_os_real_path(engine->arena, program), "program")
                                   : (struct lookup){0};
    if (is_loadable(prediction, &lookup) && (prediction->program = take(prediction, start, lookup)) != NULL) {
        add_root(prediction, start, prediction->program);
        prediction->seen.program = prediction->home.program = &prediction->program->module;
        const char *loader = prediction->program->module.object.interpreter;
        lookup = loader ? look_at(prediction, loader, "program loader") : (struct lookup){0};
        lookup.needer = lookup.file ? NULL : prediction->program;
        // Another platform's is not expected here.
        if (is_loadable(prediction, &lookup) ||
            (loader && !lookup.file && engine->platform == SHIM_HOST_PLATFORM))
            take(prediction, start, lookup);
    }
    if (!prediction->seen.is_secure) {
        preload_all(prediction, start, &engine->settings.preloads);
        preload_links(prediction, start);
        if (prediction->launcher)
            preload_all(prediction, start, &prediction->launcher->preloads);
    }
    complete(prediction, start);
    keep(prediction, start);
}

static struct opening *open_path(struct prediction *prediction, enum opening_kind kind, const char *path,
                                 const char *package)
{
    struct opening *opening = begin(prediction, kind, path);
    struct lookup lookup = look_at(prediction, path, kind == OPENING_BY_HOOK ? "bundle" : "opened by path");
    const struct reading *reading = lookup.file ? read_object(prediction->engine, lookup.file) : NULL;
    opening->package = package;
    if (reading && reading->object.soname && (kind == OPENING_BY_HOOK || !package))
        lookup.name = reading->object.soname;
    // A package may ship the libraries of several platforms.
    if (reading && (reading->defect || reading->object.platform == prediction->seen.platform))
        add_root(prediction, opening, take(prediction, opening, lookup));
    complete(prediction, opening);
    return opening;
}

// The library that the loader would say it cannot find, or NULL.
static const char *missed_by(const struct opening *opening)
{
    FOR_EACH (const struct lookup, lookup, opening->lookups)
        if (!lookup->result)
            return lookup->file || shim_is_dll(lookup->name) ? NULL : lookup->name;
    return NULL;
}

static bool has_load_for(const struct cure *cure, const char *soname)
{
    FOR_EACH (const struct hook_load, load, cure->loads)
        if (shim_equal(load->soname, soname))
            return true;
    return false;
}

// As apply/templates/hook.py does. Returns whether anything was loaded.
static bool apply_cure(struct prediction *prediction, const struct cure *cure, bool is_needed,
                       const char *missed)
{
    bool has_loaded = false;
    if (cure && missed && !has_load_for(cure, missed))
        return false;
    for (size_t i = 0; cure && i < cure->loads.count; i++) {
        const struct hook_load *load = cure->loads.items[i];
        if ((!is_needed && !loads_always(load)) ||
            (missed && load->moment == LOADS_WHEN_MISSED && !shim_equal(load->soname, missed)) ||
            (load->soname && !loads_globally(load) && loaded_as(prediction, load->soname)))
            continue;
        struct opening *opening = open_path(prediction, OPENING_BY_HOOK, load->path, NULL);
        opening->is_global = loads_globally(load);
        opening->is_optional = false;
        if (opening->loads && (opening->objects.count || opening->is_global)) {
            keep(prediction, opening);
            has_loaded = true;
        }
    }
    return has_loaded;
}

// The loader maps a file that is cut short without complaint, and the process dies of SIGBUS.
static bool is_deadly(const struct prediction *prediction, const struct opening *failed)
{
    FOR_EACH (const struct lookup, lookup, failed->lookups)
        if (lookup->file && read_object(prediction->engine, lookup->file)->defect == SHIM_TRUNCATED)
            return true;
    return false;
}

// Observation beats prediction. With lazy binding, a load succeeds although symbols are missing.
static void take_as_seen(struct opening *opening, struct seen_result seen)
{
    opening->seen = seen;
    opening->loads |= seen.has_loaded && !opening->gaps.count;
}

static struct opening *open_file(struct prediction *prediction, const struct opened_file *file)
{
    struct opening *opening = open_path(prediction, file->is_optional ? OPENING_PLUG_IN : OPENING_MODULE,
                                        file->path, file->package);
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
    const char *imported = NULL;
    FOR_EACH (const struct opened_file, file, launch->files) {
        const struct cure *cure = file->package ? cure_for(launch->hook, file->package, false) : NULL;
        if (cure && file->package != imported)
            apply_cure(prediction, cure, cure->is_early, NULL);
        imported = file->package;
        struct opening *opening = open_file(prediction, file);
        size_t tries_left = cure && !file->is_optional ? cure->loads.count : 0;
        // Only what Python itself opens passes through the hook.
        while (!opening->loads && tries_left-- && !is_deadly(prediction, opening) &&
               apply_cure(prediction, cure, true, missed_by(opening)))
            opening = open_file(prediction, file);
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

static struct opening *try_name(struct prediction *prediction, enum opening_kind kind, struct loaded *opener,
                                const char *name, enum need need)
{
    struct opening *opening = begin(prediction, kind, key_for(prediction, name, opener));
    add_root(prediction, opening, load(prediction, opening, opener, name, need));
    complete(prediction, opening);
    return opening;
}

static void keep_named(struct prediction *prediction, struct opening *opening,
                       const struct opened_name *opened)
{
    opening->is_optional = !opened->is_dependency && !opened->is_missed;
    opening->is_speculative = opened->is_unclaimed;
    opening->is_observed = opened->is_observed;
    take_as_seen(opening, opened->seen);
    keep(prediction, opening);
}

static const char *name_through(const struct prediction *prediction, const struct hook_load *load,
                                const char *asked)
{
    return load->soname && loaded_as(prediction, load->soname) ? load->soname : asked;
}

// The name may come from Python code, and then it passes through the hook.
static void open_name_for_program(struct prediction *prediction, const struct opened_name *opened)
{
    const char *name = opened->name;
    const struct cure *cure = cure_for(prediction->launch->hook, name, true);
    enum need need = opened->is_dependency ? NEED_DEPENDENCY : NEED_BY_NAME;
    const struct hook_load *last =
        cure && cure->loads.count ? cure->loads.items[cure->loads.count - 1] : NULL;
    apply_cure(prediction, cure, false, NULL);
    struct opening *opening =
        try_name(prediction, OPENING_GUESS, prediction->program,
                 last && loads_always(last) ? name_through(prediction, last, name) : name, need);
    const char *key = key_for(prediction, name, prediction->program);
    if (last && !opening->loads && !is_deadly(prediction, opening)) {
        apply_cure(prediction, cure, true, NULL);
        opening = try_name(prediction, OPENING_GUESS, prediction->program,
                           name_through(prediction, last, name), need);
    }
    opening->key = key;
    keep_named(prediction, opening, opened);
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
        struct loaded *opener = name->opener ? opener_in(prediction, name->opener) : NULL;
        if (!name->opener)
            open_name_for_program(prediction, name);
        else if (opener || !name->only_with_opener)
            keep_named(prediction, try_name(prediction, OPENING_GUESS, opener, name->name, NEED_BY_NAME),
                       name);
    }
    // Most programs open the driver by name, which no file tells.
    if (prediction->launch->may_open_driver)
        open_name_for_program(prediction,
                              &(struct opened_name){.name = shim_driver_file(prediction->seen.platform)});
    // Numba asks for the link name first. It is ordinary to have none, but the one that there is may be a
    // stub.
    if (prediction->launch->may_open_driver && prediction->launch->sites.count &&
        prediction->engine->system->has_link_names &&
        look_for_at_home(prediction, prediction->program, DRIVER_LINK_NAME).route == SHIM_BY_LIBRARY_PATH)
        open_name_for_program(prediction, &(struct opened_name){DRIVER_LINK_NAME, .is_unclaimed = true});
}

static void open_part(struct prediction *prediction, struct loaded *head, const char *name,
                      const struct shim_module *expected)
{
    // A dependency is checked by its symbols.
    if (shim_listed(&head->module.object.needed, name))
        return;
    struct opening *opening = try_name(prediction, OPENING_PART, head, name, NEED_BY_NAME);
    opening->expected = expected;
    opening->is_optional = head->opening->is_optional;
    keep(prediction, opening);
}

static void open_delayed(struct prediction *prediction, struct loaded *importer, const char *name)
{
    struct opening *opening = begin(prediction, OPENING_GUESS, key_for(prediction, name, importer));
    opening->is_delayed = true;
    struct loaded *root = load(prediction, opening, importer, name, NEED_BY_NAME);
    // Programs delay many of Windows' own DLLs, which not every edition has.
    opening->is_observed = shim_is_nvidias(prediction->engine->arena, name);
    add_root(prediction, opening, root);
    complete(prediction, opening);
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
        keep(prediction, try_name(prediction, OPENING_GUESS, object, outsider, NEED_BY_NAME));
    if (object->name.library->traits & SHIM_OPENS_DRIVER && object->lookup->needer)
        keep(prediction, try_name(prediction, OPENING_GUESS, object,
                                  shim_driver_file(prediction->seen.platform), NEED_BY_NAME));
    const struct family *family = family_of(prediction->engine, &object->name, object->lookup->file);
    FOR_EACH (const struct shim_module, member, family->members)
        open_part(prediction, object, member->object.soname, member);
    FOR_EACH (const char, name, family->absent)
        open_part(prediction, object, name, NULL);
}

// Neither the system's, nor our own command, nor NVIDIA's or a part of what is.
static bool is_programs_own(const struct prediction *prediction, const struct loaded *object)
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
        struct opening *opening = try_name(prediction, OPENING_GUESS, opener, name->name, NEED_BY_NAME);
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
    const char *own = joined(engine, launch->own_library_path,
                             prediction->launcher ? prediction->launcher->directory : NULL);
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
    prediction->seen = prediction->home;
    if (prediction->home.is_secure || !prediction->conditions.plan ||
        !prediction->conditions.plan->links.count)
        return;
    path = joined(engine, joined(engine, link_directory(PLACE_FIRST), path), link_directory(PLACE_LAST));
    prediction->seen.library_path = joined(engine, joined(engine, own, path), launch->later_library_path);
    if (!launch->dll_directories.count)
        return;
    // There Python ignores the library path, so a fix registers the link directories too.
    prediction->seen.dll_directories = (struct shim_texts){0};
    shim_push_all(engine->arena, &prediction->seen.dll_directories, &launch->dll_directories);
    shim_push(engine->arena, &prediction->seen.dll_directories, link_directory(PLACE_FIRST));
    shim_push(engine->arena, &prediction->seen.dll_directories, link_directory(PLACE_LAST));
}

static struct prediction *started(struct engine *engine, const struct launch *launch,
                                  struct conditions conditions, const struct launcher *launcher)
{
    struct prediction *prediction = NEW(engine->arena, struct prediction);
    *prediction =
        (struct prediction){engine, launch, conditions, launcher, .memory_before = engine->arena->taken};
    set_paths(prediction);
    start_process(prediction);
    return prediction;
}

// As apply/templates/launcher.sh decides.
static bool stands_aside(struct engine *engine, const struct launcher *launcher, struct conditions conditions)
{
    if (!launcher->is_outdated)
        return false;
    struct launch alone = {.program = launcher->program};
    const struct opening *start = started(engine, &alone, conditions, NULL)->openings.items[0];
    if (!start->loads || start->gaps.count)
        return false;
    FOR_EACH (const char, file, launcher->served) {
        alone.program = file;
        if (missed_by(started(engine, &alone, conditions, NULL)->openings.items[0]))
            return false;
    }
    return true;
}

struct prediction *predict(struct engine *engine, const struct launch *launch, struct conditions conditions)
{
    const struct launcher *launcher = launch->launcher;
    struct prediction *prediction =
        started(engine, launch, conditions,
                launcher && !stands_aside(engine, launcher, conditions) ? launcher : NULL);
    open_files(prediction);
    open_names(prediction);
    open_for_libraries(prediction);
    return prediction;
}

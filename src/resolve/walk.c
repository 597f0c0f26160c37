#include "resolve/walk.h"

#include "finder/systems.h"
#include "os/paths.h"

#include <string.h>

bool is_runtime_library(const char *name)
{
    return shim_match("libc.so.6|libm.so.6|libdl.so.2|libpthread.so.0|librt.so.1|libutil.so.1|ld-linux-*|"
                      "libgcc_s.so.1|libstdc++.so.6",
                      name);
}

static struct shim_arena *arena_of(const struct walk *walk)
{
    return walk->view->machine->arena;
}

struct loader_search {
    struct walk *walk;
    struct search_end end;
    const void *left_run; // a search path that the loader has given up on
};

static bool try_place(const struct shim_place *place, void *context)
{
    struct loader_search *search = context;
    struct walk *walk = search->walk;
    walk->places_tried++;
    if (is_cut_short(walk))
        return true;
    const struct object_file *file =
        place->run == search->left_run ? NULL : walk->view->read(walk->view, place);
    enum shim_reaction reaction =
        file ? shim_loader_reaction(&walk->process, file->defect, &file->object) : SHIM_GOES_ON;
    if (reaction == SHIM_LEAVES_RUN) {
        search->left_run = place->run;
        search->end.has_left_library_path |= place->route == SHIM_BY_LIBRARY_PATH;
    }
    if (reaction == SHIM_GOES_ON || reaction == SHIM_LEAVES_RUN)
        return false;
    search->end.file = file;
    search->end.place = *place;
    search->end.place.directory = shim_copy(arena_of(walk), place->directory);
    search->end.place.file = shim_copy(arena_of(walk), place->file);
    return true;
}

static struct search_end end_at(struct walk *walk, const char *path, const char *origin)
{
    struct shim_place place = {.origin = origin, .file = path};
    return (struct search_end){place, .file = path ? walk->view->read(walk->view, &place) : NULL};
}

struct search_end search_as_loader(struct walk *walk, const struct shim_module *needer, const char *name)
{
    struct shim_machine *machine = walk->view->machine;
    if (strchr(name, '/'))
        return end_at(walk, shim_expand_tokens(machine, walk->process.platform, name, needer), "its path");
    struct loader_search search = {walk, .left_run = walk};
    struct shim_arena scratch = shim_scratch(machine->arena);
    machine->scratch = machine->arena->fixed ? NULL : &scratch;
    shim_visit_loader_order(machine, &walk->process, needer, name, try_place, &search);
    machine->scratch = NULL;
    machine->arena->failed |= scratch.failed;
    shim_arena_release(&scratch);
    return search.end;
}

// A path may lead to a program, which some hosts open and others are.
bool can_be_loaded(const struct shim_process *process, const struct search_end *end)
{
    const struct object_file *file = end->file;
    return file && !file->defect && file->object.platform == process->platform &&
           (file->object.is_library || end->place.route == SHIM_DISCOVERED);
}

const struct resolved *resolved_as(const struct walk *walk, const char *name)
{
    return map_get(&walk->by_name, name_key(arena_of(walk), name));
}

const struct resolved *first_unresolved(const struct walk *walk)
{
    FOR_EACH (const struct resolved, resolved, walk->names)
        if (!resolved->result)
            return resolved;
    return NULL;
}

struct choice *choice_for(const struct walk *walk, const char *name)
{
    FOR_EACH (struct choice, choice, walk->choices)
        if ((shim_is_dll(name) ? shim_equal_any_case : shim_equal)(choice->name, name))
            return choice;
    return NULL;
}

bool has_versions_for(struct shim_arena *arena, const char *path, const char *name,
                      const struct shim_module *needer)
{
    struct shim_versions offered = {0};
    struct shim_versions wanted = {0};
    struct shim_object object;
    if (shim_object_read(arena, path, &(struct shim_symbol_filter){.versions = &offered}, &object) ||
        shim_object_read(arena, needer->path, &(struct shim_symbol_filter){.versions = &wanted}, &object) ||
        arena->failed)
        return false;
    FOR_EACH (const char, version, wanted.needed)
        if (shim_equal(wanted.needed_from.items[version_at], name) &&
            !shim_listed_in_order(&offered.defined, version))
            return false;
    return true;
}

static bool is_chosen(const struct walk *walk, const struct shim_module *module)
{
    FOR_EACH (const struct choice, choice, walk->choices)
        if (module && shim_equal(choice->file, module->path))
            return true;
    return false;
}

// Searches as the loader does, with one exception: a chosen library takes the C++ runtime of the code that
// needs it. Otherwise it could load the system's older libstdc++ first.
static struct search_end search_for(struct walk *walk, const struct shim_module *needer, const char *name)
{
    struct search_end end = search_as_loader(walk, needer, name);
    const struct shim_module *host = needer;
    while (end.place.route == SHIM_BY_SYSTEM && is_runtime_library(name) && is_chosen(walk, host))
        host = host->parent;
    if (host == needer)
        return end;
    struct search_end hosts = search_as_loader(walk, host, name);
    return can_be_loaded(&walk->process, &hosts) &&
                   has_versions_for(arena_of(walk), hosts.file->path, name, needer)
               ? hosts
               : end;
}

bool is_cut_short(const struct walk *walk)
{
    return walk->names.count >= MOST_NAMES ||
           walk->places_tried > (walk->only_looks ? MOST_PLACES_IN_LOOK : MOST_PLACES);
}

static bool is_over(const struct walk *walk)
{
    return (walk->only_looks && walk->has_cuda) || is_cut_short(walk) || arena_of(walk)->failed;
}

// The module from which a new one inherits search paths. On Linux, what is opened inherits none.
static const struct shim_module *parent_for(const struct walk *walk, const struct resolved *resolved)
{
    if (resolved->is_presumed)
        return NULL;
    if (!resolved->is_root || walk->load.kind == LOAD_START)
        return resolved->needer;
    return system_of(walk->process.platform)->has_global_scope ? NULL
           : walk->load.searcher                               ? walk->load.searcher
                                                               : resolved->needer;
}

// Adds the file as a module, unless it is loaded already under this or another name.
static void take_file(struct walk *walk, struct resolved *resolved)
{
    struct shim_arena *arena = arena_of(walk);
    const struct object_file *file = resolved->end.file;
    const char *identity = identity_of(arena, &file->object.file);
    resolved->result = walk->view->loaded_file ? walk->view->loaded_file(walk->view, file) : NULL;
    resolved->is_loaded = resolved->result != NULL;
    if (resolved->result || (resolved->result = map_get(&walk->by_file, identity)) != NULL)
        return;
    struct shim_module module = {resolved->end.place.file, file->object,
                                 .parent = parent_for(walk, resolved)};
    if (!(resolved->result = KEEP(arena, struct shim_module, &module)))
        return;
    map_add(arena, &walk->by_file, identity, resolved->result);
    shim_push(arena, &walk->modules, resolved->result);
    walk->has_cuda |= module.object.imports.count > 0;
    const char *own_name = system_of(walk->process.platform)->has_global_scope ? module.object.soname
                                                                               : shim_base_name(module.path);
    if (own_name)
        map_add(arena, &walk->by_name, name_key(arena, own_name), resolved);
}

static const struct resolved *add(struct walk *walk, struct resolved resolved)
{
    struct shim_arena *arena = arena_of(walk);
    struct resolved *kept = KEEP(arena, struct resolved, &resolved);
    if (!kept)
        return NULL;
    if (!kept->result && can_be_loaded(&walk->process, &kept->end))
        take_file(walk, kept);
    shim_push(arena, &walk->names, kept);
    map_set(arena, &walk->by_name, name_key(arena, kept->name), kept);
    return kept;
}

static void search_or_presume(struct walk *walk, struct resolved *resolved)
{
    const struct shim_module *searcher =
        resolved->is_root && walk->load.searcher ? walk->load.searcher : resolved->needer;
    resolved->end = search_for(walk, searcher, resolved->name);
    const char *presumed =
        !resolved->end.file && walk->view->presumed ? walk->view->presumed(walk->view, resolved->name) : NULL;
    resolved->is_presumed = presumed != NULL;
    if (presumed)
        resolved->end = end_at(walk, presumed, "comes with it");
}

// Resolves one name: to the chosen file, a loaded module, or the loader's find. Returns NULL for a name that
// is not worth a search.
static const struct resolved *add_name(struct walk *walk, const struct shim_module *needer, const char *name,
                                       bool is_root)
{
    struct shim_arena *arena = arena_of(walk);
    struct shim_name parsed;
    if (walk->view->is_quick && is_runtime_library(name))
        return NULL;
    const struct resolved *known = resolved_as(walk, name);
    if (known && known->is_preload && choice_for(walk, name) && choice_for(walk, name)->file)
        known = NULL;
    // A library's parts are not all known by their own names, and it may open a file that is not NVIDIA's.
    walk->has_cuda |= is_cut_short(walk) || shim_name_parse(arena, name, &parsed) ||
                      (is_root && !walk->only_looks && !strchr(name, '/'));
    if (known || is_over(walk))
        return known;
    struct resolved resolved = {name, needer, .choice = choice_for(walk, name), .is_root = is_root};
    if (resolved.choice && resolved.choice->file) {
        resolved.end = end_at(walk, resolved.choice->file,
                              resolved.choice->candidate ? resolved.choice->candidate->origin : "");
    } else if ((resolved.result = walk->view->loaded_as(walk->view, name)) != NULL) {
        resolved.is_loaded = true;
    } else {
        search_or_presume(walk, &resolved);
        if ((!resolved.end.file || resolved.is_presumed) && is_taken_for_granted(arena, name))
            return NULL;
    }
    return add(walk, resolved);
}

// Adds the program, its loader and its preloads. A preload that cannot be loaded is left out, since the
// loader only warns of it.
static void add_start(struct walk *walk)
{
    const char *path = walk->load.name;
    struct search_end end = end_at(walk, path, "program");
    if (can_be_loaded(&walk->process, &end))
        walk->root = add(walk, (struct resolved){path, .end = end, .is_root = true});
    const struct shim_module *program = walk->process.program = walk->root ? walk->root->result : NULL;
    const char *loader = program && !walk->view->is_quick ? program->object.interpreter : NULL;
    end = end_at(walk, loader, "program loader");
    // Another platform's is not expected here.
    if (can_be_loaded(&walk->process, &end) ||
        (loader && !end.file && walk->process.platform == SHIM_HOST_PLATFORM))
        add(walk, (struct resolved){loader, end.file ? NULL : program, .end = end});
    FOR_EACH (const char, name, walk->load.preloads) {
        end = *name ? search_as_loader(walk, program, name) : (struct search_end){0};
        if (can_be_loaded(&walk->process, &end))
            add(walk, (struct resolved){name, program, end, .is_root = true, .is_preload = true});
    }
}

// Adds what the modules depend on, from the name at `first` on. What Windows' own DLLs need is its business.
static void add_dependencies(struct walk *walk, size_t first, size_t *next_module)
{
    for (size_t i = first; i < walk->names.count && *next_module < walk->modules.count; i++) {
        const struct resolved *resolved = walk->names.items[i];
        if (resolved->result != walk->modules.items[*next_module])
            continue;
        ++*next_module;
        if (resolved->end.place.route != SHIM_BY_SYSTEM32)
            FOR_EACH (const char, name, resolved->result->object.needed)
                add_name(walk, resolved->result, name, false);
    }
}

void walk_load(struct walk *walk)
{
    *walk = (struct walk){walk->view, walk->load, walk->choices, walk->only_looks,
                          .process = walk->view->process};
    size_t next_module = 0;
    if (walk->load.kind == LOAD_START)
        add_start(walk);
    else
        walk->root = add_name(walk, walk->load.caller, walk->load.name, true);
    add_dependencies(walk, 0, &next_module);
    FOR_EACH (const struct choice, choice, walk->choices) {
        size_t first = walk->names.count;
        if (choice->is_unlinked && choice->file)
            add_name(walk, walk->load.kind == LOAD_START ? walk->process.program : walk->load.caller,
                     choice->name, true);
        add_dependencies(walk, first, &next_module);
    }
}

bool links_to(const struct shim_object *object, const char *file)
{
    bool (*is_same)(const char *, const char *) = shim_is_dll(file) ? shim_equal_any_case : shim_equal;
    const struct shim_strings *lists[] = {&object->needed, &object->delayed};
    for (size_t i = 0; i < COUNT(lists); i++)
        FOR_EACH (const char, name, *lists[i])
            if (is_same(name, file))
                return true;
    return false;
}

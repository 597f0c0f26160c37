// A Python environment gets a .pth file and a small package, which loads by path what the loader would miss.
// The hook serves each package by itself, so it can cure those that no one environment variable can.
#include "apply/bundle/planner.h"

#include "apply/bundle/ledger.h"
#include "engine/driver.h"
#include "engine/verify.h"
#include "inputs/hook.h"
#include "os/files.h"
#include "os/paths.h"

// A hook that cannot be imported must not trouble every start of Python.
#define PATH_FILE_TEXT "import sys; exec(\"try: import " HOOK_PACKAGE "\\nexcept Exception: pass\")\n"

struct draft {
    struct planner *planner;
    const struct hook *hook;
    struct household *household;
    struct prediction *planned;
    struct trial trial;
    struct cure *cure;
    unsigned long mark;
};

static void add_load(struct draft *draft, struct hook_load load)
{
    FOR_EACH (const struct hook_load, listed, draft->cure->loads)
        if (shim_equal(listed->path, load.path))
            return;
    shim_push(draft->planner->arena, &draft->cure->loads,
              KEEP(draft->planner->arena, struct hook_load, &load));
}

static const char *usable_stand_in(struct draft *draft, const struct shim_name *name)
{
    const char *stand_in = stand_in_for(draft->planner->engine, name);
    return stand_in && (!comes_with_driver(name) ||
                        stand_in_suffices(draft->planner, draft->household, name, true))
               ? stand_in
               : NULL;
}

// The environment must not need cudashim afterwards, nor be tied to today's driver. NULL if there is no way.
static const char *lasting_path(struct draft *draft, const struct loaded *object)
{
    struct planner *planner = draft->planner;
    const char *file = object->lookup->file;
    if (!comes_with_driver(&object->name) && !is_inside(file, planner->engine->stand_ins))
        return tidy_path(planner->arena, file);
    const char *stand_in = usable_stand_in(draft, &object->name);
    const char *copy =
        stand_in ? shim_path(planner->arena, draft->hook->directory, shim_base_name(stand_in)) : NULL;
    const struct overlaid_file *planned = copy ? overlaid(planner->arena, draft->trial.overlay, copy) : NULL;
    if (copy && !(planned && planned->source))
        try_file(planner, &draft->trial, copy, stand_in);
    return copy;
}

static void add_itself(struct draft *draft, const struct loaded *object)
{
    const struct link *link = object->lookup->link;
    // Code may open a driver that is out of reach at any time, and takes a failure for an answer.
    bool is_hidden_driver = is_the_driver(&object->name) && link &&
                            (!link->to_stand_in || draft->planner->engine->is_gpu_optional);
    const char *path = lasting_path(draft, object);
    if (path)
        add_load(draft, (struct hook_load){is_hidden_driver            ? LOADS_ALWAYS
                                           : link && link->for_symbols ? LOADS_GLOBALLY_WHEN_NEEDED
                                                                       : LOADS_WHEN_NEEDED,
                                           path, object->name.file});
}

// A library that is loaded answers to its SONAME alone. Any other name has to be a file on the run path.
static void add_alias(struct draft *draft, const struct loaded *object)
{
    struct prediction tried = *draft->planned;
    tried.conditions.overlay = draft->trial.overlay;
    const char *path = free_place(draft->planner, &tried, object->lookup);
    const char *source =
        comes_with_driver(&object->name) ? usable_stand_in(draft, &object->name) : object->lookup->file;
    if (path && source)
        try_file(draft->planner, &draft->trial, path, source);
}

static bool has_alias(const struct loaded *object)
{
    return object->lookup->link && !shim_is_dll(object->lookup->name) &&
           !shim_equal(object->lookup->name, object->name.file);
}

// Loaded by the hook, a library does not have the package's run path to find the others by. The system's it
// finds, unless it has another copy beside it.
static bool needs_loading(const struct draft *draft, struct loaded *object, const struct loaded *dependency)
{
    const struct lookup *lookup = dependency->lookup;
    if (lookup->link)
        return true;
    if (dependency->opening->kind == OPENING_START || lookup->route == SHIM_BY_SYSTEM32 ||
        comes_with_driver(&dependency->name))
        return false;
    if (lookup->route != SHIM_BY_SYSTEM && lookup->route != SHIM_BY_LIBRARY_PATH)
        return true;
    const char *file = look_for_at_home(draft->planned, object, lookup->name).file;
    return file && read_object(draft->planner->engine, file) != dependency->reading;
}

// NOLINTBEGIN(misc-no-recursion): each object is visited once, below one of NVIDIA's libraries
static void add_object(struct draft *draft, struct loaded *object)
{
    if (object->mark == draft->mark)
        return;
    object->mark = draft->mark;
    FOR_EACH (struct loaded, dependency, object->dependencies)
        if (dependency && !comes_with_driver(&object->name) && needs_loading(draft, object, dependency))
            add_object(draft, dependency);
    // The hook itself changes a name that is given to ctypes.
    if (has_alias(object) &&
        !(draft->cure->is_for_name && shim_equal(draft->cure->key, object->lookup->name)))
        add_alias(draft, object);
    else
        add_itself(draft, object);
}
// NOLINTEND(misc-no-recursion)

// From its own place, a library finds its parts without help; some are hundreds of megabytes.
static bool finds_by_itself(const struct draft *draft, const struct opening *opening,
                            const struct lookup *lookup)
{
    if (opening->kind != OPENING_PART || has_alias(lookup->needer))
        return false;
    const char *file = look_for_at_home(draft->planned, lookup->needer, lookup->name).file;
    return file && read_object(draft->planner->engine, file) == lookup->result->reading;
}

static bool is_under_driver(const struct lookup *lookup)
{
    return lookup->needer && comes_with_driver(&lookup->needer->name);
}

static bool is_imported_from(const struct opening *opening, const struct loaded *library)
{
    FOR_EACH (const struct loaded, object, opening->objects)
        if (imports_from(object->reading, library->name.library)->count ||
            shim_holds(&object->dependencies, library))
            return true;
    return shim_holds(&opening->roots, library);
}

// Returns whether the opening needs anything.
static bool add_opening(struct draft *draft, const struct opening *opening)
{
    size_t count = draft->cure->loads.count;
    // The plan preloads for the whole process what the hook loads for one package.
    FOR_EACH (struct loaded, preloaded, draft->planned->openings.items[0]->roots)
        if (preloaded->lookup->link && is_imported_from(opening, preloaded))
            add_object(draft, preloaded);
    FOR_EACH (const struct lookup, lookup, opening->lookups)
        if (lookup->link && lookup->result && !is_under_driver(lookup) &&
            !finds_by_itself(draft, opening, lookup))
            add_object(draft, lookup->result);
    return draft->cure->loads.count > count;
}

static void watch_opening(struct draft *draft, const struct opening *opening, struct shim_texts *watched)
{
    struct planner *planner = draft->planner;
    if (opening->kind == OPENING_MODULE || opening->kind == OPENING_PLUG_IN)
        shim_push_new(planner->arena, watched, tidy_path(planner->arena, opening->key));
    FOR_EACH (const struct lookup, lookup, opening->lookups) {
        if (!lookup->link || !lookup->needer || lookup->needer->lookup->link || !lookup->result ||
            is_the_driver(&lookup->result->name))
            continue;
        shim_push_new(planner->arena, watched, tidy_path(planner->arena, lookup->needer->module.path));
        struct shim_texts places = movable_places(planner, draft->planned, lookup);
        FOR_EACH (const char, place, places)
            if (!overlaid(planner->arena, draft->trial.overlay, place))
                shim_push_new(planner->arena, watched, place);
    }
}

static struct draft start_draft(struct planner *planner, const struct hook *hook, const struct tenant *tenant,
                                const char *key, bool is_for_name)
{
    struct draft draft = {planner,
                          hook,
                          tenant->household,
                          tenant->planned,
                          start_trial(planner),
                          NEW(planner->arena, struct cure),
                          new_mark(tenant->planned)};
    *draft.cure = (struct cure){key, .is_for_name = is_for_name};
    return draft;
}

static struct prediction *examine_with(const struct draft *draft, const struct tenant *tenant)
{
    struct shim_arena *arena = draft->planner->arena;
    struct hook *hook = NEW(arena, struct hook);
    shim_push_all(arena, &hook->cures, &draft->hook->cures);
    shim_push(arena, &hook->cures, draft->cure);
    struct launch *launch = KEEP(arena, struct launch, tenant->launch);
    launch->hook = hook;
    return examine_trial(draft->planner, tenant, launch, &draft->trial, false);
}

static void accept(struct draft *draft, struct hook *hook, struct tenant *tenant, struct prediction *with)
{
    accept_trial(draft->planner, &draft->trial, false);
    if (draft->cure->loads.count)
        shim_push(draft->planner->arena, &hook->cures, draft->cure);
    tenant->final = with;
}

static bool takes_wrong_copy(const struct prediction *prediction, const char *name)
{
    FOR_EACH (const struct fault, fault, prediction->faults)
        if (fault->gets && (!name || shim_equal(fault->name.file, name)))
            return true;
    return false;
}

static void add_hidden_driver(struct draft *draft)
{
    const struct cure *driver =
        cure_for(draft->hook, shim_driver_file(draft->planner->engine->platform), true);
    for (size_t i = 0; driver && draft->planned->uses_cuda && i < driver->loads.count; i++)
        add_load(draft, *driver->loads.items[i]);
}

// Whether the opening brings in code that goes on to open a driver which is out of reach.
static bool leads_to_hidden_driver(const struct prediction *planned, const struct opening *first)
{
    FOR_EACH (const struct opening, opening, planned->openings) {
        const struct loaded *root = opening->roots.count ? opening->roots.items[0] : NULL;
        if (root && root->lookup->link && is_the_driver(&root->name) &&
            shim_holds(&first->objects, root->lookup->needer))
            return true;
    }
    return false;
}

// For what Python code gives to ctypes.
static void cure_name(struct planner *planner, struct hook *hook, struct tenant *bare,
                      const struct opening *opening)
{
    const char *name = shim_copy_part(planner->arena, opening->key, strcspn(opening->key, "\001"));
    struct draft draft = start_draft(planner, hook, bare, name, true);
    struct loaded *root = opening->roots.items[0];
    if (cure_for(hook, name, true))
        return;
    if (leads_to_hidden_driver(bare->planned, opening))
        add_hidden_driver(&draft);
    if (root->lookup->link)
        add_opening(&draft, opening);
    else if (draft.cure->loads.count)
        add_itself(&draft, root);
    if (!draft.cure->loads.count)
        return;
    FOR_EACH (struct hook_load, load, draft.cure->loads)
        if (takes_wrong_copy(bare->present, name))
            load->moment = LOADS_ALWAYS;
    struct prediction *with = examine_with(&draft, bare);
    if (!find_harm(bare->present, with).lookup)
        accept(&draft, hook, bare, with);
}

// The driver's cure comes first, since the others may need it.
static void cure_names(struct planner *planner, struct hook *hook, struct tenant *bare)
{
    for (int others = 0; others < 2; others++)
        FOR_EACH (const struct opening, opening, bare->planned->openings)
            if (opening->kind == OPENING_GUESS && opening->roots.count &&
                is_the_driver(&opening->roots.items[0]->name) != others)
                cure_name(planner, hook, bare, opening);
}

// A module asks for it, and no library of the cure does.
static bool is_asked_for_singly(const struct draft *draft, const struct hook_load *load)
{
    const struct loaded *library = loaded_as(draft->planned, load->soname);
    if (!library || !library->lookup->link || library->opening->kind != OPENING_MODULE)
        return false;
    FOR_EACH (const struct opening, opening, draft->planned->openings)
        FOR_EACH (const struct loaded, object, opening->objects)
            if (object->mark == draft->mark && shim_holds(&object->dependencies, library))
                return false;
    return true;
}

// The variable may be set in this shell alone, so what an earlier bundle supplied is supplied still.
static void keep_what_library_path_serves(struct draft *draft, const struct cure *earlier)
{
    for (size_t i = 0; earlier && i < earlier->loads.count; i++) {
        const struct hook_load *load = earlier->loads.items[i];
        struct loaded *library =
            loaded_as(draft->planned, load->soname ? load->soname : shim_base_name(load->path));
        if (library && library->name.library && library->lookup->route == SHIM_BY_LIBRARY_PATH &&
            !library->lookup->link)
            add_object(draft, library);
    }
}

static void cure_package(struct planner *planner, struct hook *hook, struct tenant *tenant,
                         const struct hook *earlier)
{
    struct draft draft = start_draft(planner, hook, tenant, tenant->launch->package, false);
    struct shim_texts watched = {0};
    add_hidden_driver(&draft);
    bool needs_plan = !matches_plan(tenant, tenant->present);
    FOR_EACH (const struct fault, fault, tenant->present->faults)
        needs_plan |= fault->lookup && fault->lookup->depends_on_order;
    for (size_t i = 1; needs_plan && i < tenant->planned->openings.count; i++) {
        add_opening(&draft, tenant->planned->openings.items[i]);
        watch_opening(&draft, tenant->planned->openings.items[i], &watched);
    }
    keep_what_library_path_serves(&draft, cure_for(earlier, tenant->launch->package, false));
    if (!draft.cure->loads.count && !draft.trial.files.count)
        return;
    FOR_EACH (struct hook_load, load, draft.cure->loads)
        if (load->moment == LOADS_WHEN_NEEDED && is_asked_for_singly(&draft, load))
            load->moment = LOADS_WHEN_MISSED;
    // A wrong copy may kill the process that tries it, or stay loaded; and packages on Windows open their
    // DLLs past Python.
    bool early_first =
        takes_wrong_copy(tenant->present, NULL) || planner->engine->system->packages_register_directories;
    struct prediction *best = NULL;
    bool best_is_early = false;
    for (int attempt = 0; attempt < 2 && !(best && matches_plan(tenant, best)); attempt++) {
        draft.cure->is_early = watched.count && early_first == !attempt;
        struct prediction *with = examine_with(&draft, tenant);
        if (matches_plan(tenant, with) || (!find_harm(tenant->present, with).lookup &&
                                           (!best || with->faults.count < best->faults.count))) {
            best = with;
            best_is_early = draft.cure->is_early;
        }
    }
    if (best_is_early)
        draft.cure->watched = watched;
    if (best)
        accept(&draft, hook, tenant, best);
}

// Where the plan for all had to leave a package out, it gets a plan of its own.
static void plan_alone_if_left_out(struct planner *planner, const struct household *household,
                                   struct tenant *tenant)
{
    struct overlay *overlay = start_trial(planner).overlay;
    bool is_left_out = false;
    FOR_EACH (const struct problem, problem, household->solution.problems) {
        const struct fault *fault = problem->fault;
        if (fault->prediction->launch != tenant->launch || problem->cure)
            continue;
        if (problem->fits)
            add_spare(planner->arena, overlay, fault->name.file, problem->fits->module.path);
        is_left_out |= problem->fits || (may_get_empty_stand_in(fault->prediction, fault->opening) &&
                                         stand_in_for(planner->engine, &fault->name));
    }
    if (!is_left_out)
        return;
    struct launches alone = {0};
    shim_push(planner->arena, &alone, tenant->launch);
    tenant->planned = solve(planner->engine, &alone, overlay).after.items[0];
}

// The library that the household is about, if it lies in the environment's `lib`, where Python code may open
// it, and still fails; or NULL.
static const char *core_library_of(const struct planner *planner, const struct household *household)
{
    struct shim_arena *arena = planner->arena;
    const struct tenant *tenant = household->tenants.items[0];
    const struct opened_files *files = &tenant->launch->files;
    return household->is_served && !household->program && files->count == 1 &&
                   first_serious_fault(tenant->present) &&
                   shim_equal(shim_directory_of(arena, shim_os_real_path(arena, files->items[0]->path)),
                              shim_os_real_path(arena, shim_path(arena, planner->bundle->root, "lib")))
               ? files->items[0]->path
               : NULL;
}

// It gets a cure of its own, as a package does, under its file name.
static void cure_core_library(struct planner *planner, struct hook *hook, struct household *python,
                              const char *path)
{
    struct shim_arena *arena = planner->arena;
    const struct launch *bare = python->tenants.items[0]->launch;
    struct launch *launch = NEW(arena, struct launch);
    *launch =
        (struct launch){bare->program, shim_base_name(path), .is_one_of_many = true, .sites = bare->sites};
    add_opened_file(arena, launch, (struct opened_file){path, .package = launch->package});
    struct launches alone = {0};
    shim_push(arena, &alone, launch);
    struct solution solution = solve(planner->engine, &alone, planner->overlay);
    struct tenant tenant = {python, launch, solution.after.items[0], .present = solution.before.items[0]};
    cure_package(planner, hook, &tenant, NULL);
}

static void add_files(struct planner *planner, const struct hook *hook, const char *site)
{
    struct shim_arena *arena = planner->arena;
    const char *path_file = shim_path(arena, site, HOOK_PATH_FILE);
    // One that the user has added to is left alone, and must go on finding a hook.
    bool is_users = read_hook(arena, site) && !is_ours(planner->bundle, path_file);
    if (!hook->cures.count && !is_users)
        return;
    const char *text = shim_format(arena, "%s%s", template_text(planner, "hook.py"),
                                   hook_settings(arena, hook, planner->bundle->root));
    plan_addition(planner, (struct addition){ENTRY_FILE, shim_path(arena, hook->directory, "__init__.py"),
                                             .text = text});
    if (!is_users)
        plan_addition(planner, (struct addition){ENTRY_FILE, path_file, .text = PATH_FILE_TEXT});
}

void plan_hook(struct planner *planner, struct household *household)
{
    const struct python *python = household->job->python;
    if (!python->own_site || !is_inside(python->own_site, planner->bundle->root)) {
        if (python->is_managed || planner->input->start == python->interpreter)
            refuse_bundle(
                planner->bundle,
                shim_format(planner->arena,
                            "'%s' has no site-packages of its own to put a fix in; use `cudashim run`",
                            planner->bundle->root));
        return;
    }
    struct hook hook = {.directory = shim_path(planner->arena, python->own_site, HOOK_PACKAGE)};
    FOR_EACH (struct tenant, tenant, household->tenants) {
        if (!tenant->launch->package) {
            cure_names(planner, &hook, tenant);
            continue;
        }
        plan_alone_if_left_out(planner, household, tenant);
        cure_package(planner, &hook, tenant, household->job->launches.items[0]->hook);
    }
    FOR_EACH (const struct household, other, planner->households)
        if (core_library_of(planner, other))
            cure_core_library(planner, &hook, household, core_library_of(planner, other));
    add_files(planner, &hook, python->own_site);
}

#include "engine/verify.h"

#include "base/text.h"
#include "engine/driver.h"
#include "finder/cuda_version.h"
#include "resolve/probes.h"

static bool is_asked_for(const struct loaded *object)
{
    const struct link *link = object->search->link;
    return link && (link->is_asked_for || (link->main_library && link->main_library->is_asked_for));
}

// Whether a bundled stand-in for a part of the driver will bind to the very file that it has replaced.
static bool leads_to(struct prediction *after, const struct loaded *stand_in, const struct loaded *old)
{
    if (!stand_in->module.object.is_stand_in || stand_in->search->link || !comes_with_driver(&stand_in->name))
        return false;
    struct shim_request request = request_in(after, stand_in->search->needer, &stand_in->name);
    const struct shim_candidate *real = find_real(after->engine, &request).chosen;
    return old->module.object.is_stand_in ||
           (real && shim_same_file(&real->module.object.file, &old->module.object.file));
}

static const struct search *failed_search(const struct load *load)
{
    FOR_EACH (const struct search, search, load->searches)
        if (!search->result)
            return search;
    const struct missing_symbols *missing = load->all_missing.count ? load->all_missing.items[0] : NULL;
    return !missing ? NULL : missing->provider ? missing->provider->search : missing->importer->search;
}

// The preloaded library that would get the calls which went to this one, whatever that is called; or NULL.
static const struct loaded *interposer_of(const struct prediction *after, const struct loaded *object)
{
    FOR_EACH (const struct loaded, root, after->loads.items[0]->roots)
        if (object->name.library && root->name.library == object->name.library)
            return root != object && root->search->link && !is_asked_for(root) ? root : NULL;
    return NULL;
}

struct comparison {
    struct prediction *after;
    struct shim_arena scratch;
    unsigned long mark;
    struct loaded_objects olds, news; // in pairs
};

static void add_pair(struct comparison *comparison, struct loaded *old, struct loaded *new)
{
    if (!old || old->is_wrong || old->mark == comparison->mark)
        return;
    old->mark = comparison->mark;
    shim_push(&comparison->scratch, &comparison->olds, old);
    shim_push(&comparison->scratch, &comparison->news, new);
}

static struct loaded *same_root(const struct load *load, const struct loaded *old)
{
    FOR_EACH (struct loaded, root, load->roots)
        if (root->reading == old->reading)
            return root;
    return load->roots.count ? load->roots.items[0] : NULL;
}

// What a plan preloads counts where something depends on it, and a stand-in only where it is needed.
static bool is_mere_offer(const struct load *load, const struct loaded *root)
{
    const struct link *link = root->search->link;
    return link && (load->kind == ROLE_START || link->to_stand_in);
}

// Returns the first search that ends on another file than it did, or that now fails; or NULL. Files that were
// wrong are not compared. One file needs the same names in the same order, so the two trees are walked side
// by side.
static const struct search *compare(struct comparison *comparison, const struct load *was,
                                    const struct load *is)
{
    comparison->olds.count = comparison->news.count = 0;
    FOR_EACH (struct loaded, root, was->roots)
        if (!is_mere_offer(was, root))
            add_pair(comparison, root, same_root(is, root));
    FOR_EACH (const struct loaded, old, comparison->olds) {
        const struct loaded *new = comparison->news.items[old_at];
        if (!new)
            return failed_search(is);
        if (is_asked_for(new))
            continue;
        if (new->reading != old->reading && leads_to(comparison->after, new, old))
            continue;
        if (new->reading != old->reading)
            return new->search;
        if (interposer_of(comparison->after, new))
            return interposer_of(comparison->after, new)->search;
        for (size_t i = 0; i < old->dependencies.count && i < new->dependencies.count; i++)
            add_pair(comparison, old->dependencies.items[i], new->dependencies.items[i]);
    }
    return (comparison->olds.count || was->kind == ROLE_START) && was->succeeds && !is->succeeds
               ? failed_search(is)
               : NULL;
}

// Whether the load succeeded, or missed only libraries that are not NVIDIA's. Its host may know where those
// are, so this errs towards yes.
static bool may_have_worked(const struct prediction *prediction, const struct load *load)
{
    FOR_EACH (const struct failure, failure, prediction->failures)
        if (!load->succeeds && failure->load == load && failure->name.library)
            return false;
    return true;
}

// Whether the load is of a package's plain library, and none of that package's modules loads. Then it has
// served nobody.
static bool is_of_failed_import(const struct prediction *prediction, const struct load *load)
{
    bool has_modules = false;
    FOR_EACH (const struct load, module, prediction->loads) {
        if (load->kind != ROLE_PLUG_IN || module->kind != ROLE_MODULE ||
            !shim_equal(module->package, load->package))
            continue;
        if (may_have_worked(prediction, module))
            return false;
        has_modules = true;
    }
    return has_modules;
}

static bool is_supplied(const struct search *search)
{
    return search->link || search->is_overlaid;
}

// The search by which a library of another major version is handed out, or helped to load; or NULL.
static const struct search *crossing(const struct prediction *after)
{
    FOR_EACH (const struct failure, failure, after->failures) {
        if (!failure->gets || failure->gets->verdict != SHIM_OTHER_MAJOR)
            continue;
        if (is_supplied(failure->search))
            return failure->search;
        if (!failure->search->result || !failure->load->succeeds ||
            failure->load->necessity == NECESSITY_GUESSED || after->process->is_other_process)
            continue;
        FOR_EACH (const struct loaded, dependency, failure->search->result->dependencies)
            if (dependency && dependency->search->link)
                return dependency->search;
    }
    return NULL;
}

// A call that the stand-in lacks would end the process, even where the real library behind it has the
// function.
const struct failure *short_stand_in(const struct prediction *prediction)
{
    FOR_EACH (const struct failure, failure, prediction->failures)
        if (failure->missing && failure->gets && failure->gets->verdict == SHIM_STAND_IN &&
            is_supplied(failure->search))
            return failure;
    return NULL;
}

static bool is_there_by_preload(const struct loaded *object)
{
    const struct link *link = link_behind(object->search);
    return link && link->placement == PLACE_PRELOAD;
}

static bool is_depended_on(const struct prediction *prediction, const struct loaded *library)
{
    FOR_EACH (const struct load, load, prediction->loads)
        FOR_EACH (const struct loaded, object, load->objects)
            if (shim_holds(&object->dependencies, library) && !is_there_by_preload(object))
                return true;
    return false;
}

// The preload that brings another CUDA major version into a process than its own code has; or NULL.
static const struct search *intruder(const struct prediction *before, const struct prediction *after)
{
    struct shim_arena *arena = after->engine->arena;
    struct majors majors = majors_in(before);
    if (majors.count != 1)
        return NULL;
    FOR_EACH (const struct loaded, root, after->loads.items[0]->roots)
        if (root->search->link && root->name.library &&
            !(first_serious_failure(before) && is_depended_on(after, root)) &&
            (!shim_suits_modules(arena, &before->real.modules, &root->name) ||
             root->reading->cuda_majors & ~(UINT32_C(1) << majors.newest)))
            return root->search;
    return NULL;
}

static bool is_empty_stand_in(struct prediction *prediction, const struct search *search)
{
    const struct loaded *object = search->result;
    if (!object || !object->module.object.is_stand_in || is_fully_replaced(&object->name))
        return false;
    struct shim_request request = request_in(prediction, search->needer, &object->name);
    return search->link || !find_real(prediction->engine, &request).chosen;
}

static bool got_stub(const struct prediction *prediction, const char *name)
{
    FOR_EACH (const struct failure, failure, prediction->failures)
        if (failure->gets && failure->gets->verdict == SHIM_STUB && shim_equal(failure->name.file, name))
            return true;
    return false;
}

// The search by which a load that failed would load on an empty stand-in that is meant for other code, or
// NULL. Its caller may have fallen back to the CPU, and would now go on.
static const struct search *lost_fallback(const struct prediction *before, struct prediction *after,
                                          const struct load *was, const struct load *is)
{
    if (was->succeeds || !is->succeeds || after->engine->is_gpu_optional ||
        is_for_command(after->process, is) || (is->kind == ROLE_BY_NAME && !is->is_observed))
        return NULL;
    FOR_EACH (const struct search, search, is->searches)
        if (is_supplied(search) && !got_stub(before, search->name) && is_empty_stand_in(after, search))
            return search;
    return NULL;
}

// The search by which code that tries several versions would get another one than it did, or NULL.
static const struct search *changed_probe(struct prediction *before, const struct load *was,
                                          const struct load *is)
{
    struct shim_name name;
    const struct search *missed =
        was->kind == ROLE_BY_NAME && was->searches.count ? was->searches.items[0] : NULL;
    if (!missed || missed->need != NEED_BY_NAME || was->is_delayed || !missed->needer || was->succeeds ||
        !is->succeeds || !shim_name_parse(before->engine->arena, missed->name, &name))
        return NULL;
    struct walk walk = {&before->view,
                        {LOAD_DLOPEN, missed->name, .caller = missed->needer->real},
                        .process = before->view.process};
    FOR_EACH (const struct search, search, is->searches)
        if (is_supplied(search))
            return may_be_probe(&walk, &name) ? search : NULL;
    return NULL;
}

const struct search *find_harm(struct prediction *before, struct prediction *after)
{
    const struct search *harm = NULL;
    if (before == after)
        return harm;
    const struct failure *shortfall = short_stand_in(after);
    if (shortfall)
        return shortfall->search;
    struct comparison comparison = {after, shim_scratch(after->engine->arena), .mark = new_mark(before)};
    harm = crossing(after);
    harm = harm ? harm : intruder(before, after);
    // Nothing in a process that does not start has worked, nor fallen back.
    bool started = may_have_worked(before, before->loads.items[0]);
    for (size_t i = 0; !harm && i < (started ? before->loads.count : 1); i++) {
        const struct load *was = before->loads.items[i];
        const struct load *is = map_get(&after->by_key, was->key);
        if (!is || was->necessity == NECESSITY_GUESSED)
            continue;
        harm = lost_fallback(before, after, was, is);
        harm = harm ? harm : changed_probe(before, was, is);
        if (!harm && may_have_worked(before, was) && !is_of_failed_import(before, was))
            harm = compare(&comparison, was, is);
    }
    shim_arena_release(&comparison.scratch);
    return harm;
}

const struct search *counterpart_in(const struct prediction *prediction, const struct search *search)
{
    const struct load *load = map_get(&prediction->by_key, search->load->key);
    // The last, since a preload of ours comes after the user's.
    for (size_t i = load ? load->searches.count : 0; i > 0; i--)
        if ((shim_is_dll(search->name) ? shim_equal_any_case : shim_equal)(load->searches.items[i - 1]->name,
                                                                           search->name))
            return load->searches.items[i - 1];
    const struct loaded *loaded = load ? loaded_as(prediction, search->name) : NULL;
    return loaded ? loaded->search : NULL;
}

static bool has_failure_on(const struct prediction *prediction, const struct search *search)
{
    FOR_EACH (const struct failure, failure, prediction->failures)
        if (failure->search == search)
            return true;
    return false;
}

bool is_as_chosen(struct prediction *prediction, const struct search *chosen)
{
    const struct search *search = counterpart_in(prediction, chosen);
    const struct loaded *gets = search ? search->result : NULL;
    // A library that is where it was installed may have its own way to its parts.
    if (search && !search->file && search->load->kind == ROLE_PART && search->need == NEED_BY_NAME)
        return !chosen->result || !has_failure_on(prediction, search);
    if (!gets || !chosen->result)
        return !gets && !chosen->result;
    return gets->reading == chosen->result->reading || leads_to(prediction, gets, chosen->result);
}

const struct search *first_unmet_choice(const struct prediction *followed, struct prediction *other)
{
    FOR_EACH (const struct search, chosen, followed->chosen)
        if ((chosen->load->succeeds || !chosen->result) && map_get(&other->by_key, chosen->load->key) &&
            !is_as_chosen(other, chosen))
            return chosen;
    return NULL;
}

const struct search *first_difference(const struct prediction *followed, struct prediction *other)
{
    const struct search *unmet = first_unmet_choice(followed, other);
    FOR_EACH (const struct load, load, followed->loads) {
        FOR_EACH (const struct search, search, load->searches) {
            const struct search *same =
                !unmet && load->succeeds && search->result && search->result->name.library
                    ? counterpart_in(other, search)
                    : NULL;
            if (same && (same->result ? !shim_is_same_build(&same->result->module.object,
                                                            &search->result->module.object) &&
                                            !leads_to(other, same->result, search->result)
                                      : search->need == NEED_DEPENDENCY))
                unmet = search;
        }
    }
    return unmet;
}

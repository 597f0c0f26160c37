#include "engine/verify.h"

#include "base/text.h"
#include "engine/driver.h"
#include "finder/edition.h"
#include "resolve/probes.h"

static bool is_asked_for(const struct loaded *object)
{
    const struct link *link = object->lookup->link;
    return link && (link->is_asked_for || (link->head && link->head->is_asked_for));
}

// A bundle puts a stand-in where a part of the driver was, and that finds the same one.
static bool leads_to(struct prediction *after, const struct loaded *stand_in, const struct loaded *old)
{
    if (!stand_in->module.object.is_stand_in || stand_in->lookup->link || !comes_with_driver(&stand_in->name))
        return false;
    struct shim_request request = request_in(after, stand_in->lookup->needer, &stand_in->name);
    const struct shim_candidate *real = find_real(after->engine, &request).chosen;
    return old->module.object.is_stand_in ||
           (real && shim_same_file(&real->module.object.file, &old->module.object.file));
}

static const struct lookup *failed_lookup(const struct opening *opening)
{
    FOR_EACH (const struct lookup, lookup, opening->lookups)
        if (!lookup->result)
            return lookup;
    const struct gap *gap = opening->gaps.count ? opening->gaps.items[0] : NULL;
    return !gap ? NULL : gap->provider ? gap->provider->lookup : gap->importer->lookup;
}

// A library that is loaded for all gets the calls that went to another copy, whatever that one is called.
static const struct loaded *interposer_of(const struct prediction *after, const struct loaded *object)
{
    FOR_EACH (const struct loaded, root, after->openings.items[0]->roots)
        if (object->name.library && root->name.library == object->name.library)
            return root != object && root->lookup->link && !is_asked_for(root) ? root : NULL;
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
    if (!old || old->is_at_fault || old->mark == comparison->mark)
        return;
    old->mark = comparison->mark;
    shim_push(&comparison->scratch, &comparison->olds, old);
    shim_push(&comparison->scratch, &comparison->news, new);
}

static struct loaded *same_root(const struct opening *opening, const struct loaded *old)
{
    FOR_EACH (struct loaded, root, opening->roots)
        if (root->reading == old->reading)
            return root;
    return opening->roots.count ? opening->roots.items[0] : NULL;
}

// What a plan preloads counts where something depends on it, and a stand-in only where it is needed.
static bool is_mere_offer(const struct opening *opening, const struct loaded *root)
{
    const struct link *link = root->lookup->link;
    return link && (opening->kind == OPENING_START || link->to_stand_in);
}

// One file needs the same names in the same order, so the two trees are walked side by side.
static const struct lookup *compare(struct comparison *comparison, const struct opening *was,
                                    const struct opening *is)
{
    comparison->olds.count = comparison->news.count = 0;
    FOR_EACH (struct loaded, root, was->roots)
        if (!is_mere_offer(was, root))
            add_pair(comparison, root, same_root(is, root));
    FOR_EACH (const struct loaded, old, comparison->olds) {
        const struct loaded *new = comparison->news.items[old_at];
        if (!new)
            return failed_lookup(is);
        if (is_asked_for(new))
            continue;
        if (new->reading != old->reading && leads_to(comparison->after, new, old))
            continue;
        if (new->reading != old->reading)
            return new->lookup;
        if (interposer_of(comparison->after, new))
            return interposer_of(comparison->after, new)->lookup;
        for (size_t i = 0; i < old->dependencies.count && i < new->dependencies.count; i++)
            add_pair(comparison, old->dependencies.items[i], new->dependencies.items[i]);
    }
    return (comparison->olds.count || was->kind == OPENING_START) && was->loads && !is->loads
               ? failed_lookup(is)
               : NULL;
}

// A library that is not NVIDIA's may be missing only on paper, and the host may know where it is.
static bool may_have_worked(const struct prediction *prediction, const struct opening *opening)
{
    FOR_EACH (const struct fault, fault, prediction->faults)
        if (!opening->loads && fault->opening == opening && fault->name.library)
            return false;
    return true;
}

// A package's plain libraries are opened on the way to its modules, and have served nobody if none of those
// loads.
static bool is_of_failed_import(const struct prediction *prediction, const struct opening *opening)
{
    bool has_modules = false;
    FOR_EACH (const struct opening, module, prediction->openings) {
        if (opening->kind != OPENING_PLUG_IN || module->kind != OPENING_MODULE ||
            !shim_equal(module->package, opening->package))
            continue;
        if (may_have_worked(prediction, module))
            return false;
        has_modules = true;
    }
    return has_modules;
}

static bool is_supplied(const struct lookup *lookup)
{
    return lookup->link || lookup->is_overlaid;
}

// A library of another major version is not to be handed out, nor helped to load.
static const struct lookup *crossing(const struct prediction *after)
{
    FOR_EACH (const struct fault, fault, after->faults) {
        if (!fault->gets || fault->gets->verdict != SHIM_OTHER_MAJOR)
            continue;
        if (is_supplied(fault->lookup))
            return fault->lookup;
        if (!fault->lookup->result || !fault->opening->loads || fault->opening->is_speculative ||
            after->launch->is_bystander)
            continue;
        FOR_EACH (const struct loaded, dependency, fault->lookup->result->dependencies)
            if (dependency && dependency->lookup->link)
                return dependency->lookup;
    }
    return NULL;
}

// The call would end the process, even where a real library behind the stand-in has the function.
const struct fault *short_stand_in(const struct prediction *prediction)
{
    FOR_EACH (const struct fault, fault, prediction->faults)
        if (fault->gap && fault->gets && fault->gets->verdict == SHIM_STAND_IN && is_supplied(fault->lookup))
            return fault;
    return NULL;
}

static bool is_there_by_preload(const struct loaded *object)
{
    const struct link *link = link_behind(object->lookup);
    return link && link->placement == PLACE_PRELOAD;
}

static bool is_depended_on(const struct prediction *prediction, const struct loaded *library)
{
    FOR_EACH (const struct opening, opening, prediction->openings)
        FOR_EACH (const struct loaded, object, opening->objects)
            if (shim_holds(&object->dependencies, library) && !is_there_by_preload(object))
                return true;
    return false;
}

// A preload is in every process, also in one whose own code is for another CUDA major version.
static const struct lookup *intruder(const struct prediction *before, const struct prediction *after)
{
    struct shim_arena *arena = after->engine->arena;
    struct majors majors = majors_in(before);
    if (majors.count != 1)
        return NULL;
    FOR_EACH (const struct loaded, root, after->openings.items[0]->roots)
        if (root->lookup->link && root->name.library &&
            !(first_serious_fault(before) && is_depended_on(after, root)) &&
            (!shim_suits_modules(arena, &before->home.modules, &root->name) ||
             root->reading->cuda_majors & ~(UINT32_C(1) << majors.newest)))
            return root->lookup;
    return NULL;
}

static bool is_empty_stand_in(struct prediction *prediction, const struct lookup *lookup)
{
    const struct loaded *object = lookup->result;
    if (!object || !object->module.object.is_stand_in || is_fully_replaced(&object->name))
        return false;
    struct shim_request request = request_in(prediction, lookup->needer, &object->name);
    return lookup->link || !find_real(prediction->engine, &request).chosen;
}

static bool got_stub(const struct prediction *prediction, const char *name)
{
    FOR_EACH (const struct fault, fault, prediction->faults)
        if (fault->gets && fault->gets->verdict == SHIM_STUB && shim_equal(fault->name.file, name))
            return true;
    return false;
}

// The lookup by which an opening that failed would load on an empty stand-in that is meant for other code, or
// NULL. Its caller may have fallen back to the CPU, and would now go on.
static const struct lookup *lost_fallback(const struct prediction *before, struct prediction *after,
                                          const struct opening *was, const struct opening *is)
{
    if (was->loads || !is->loads || after->engine->is_gpu_optional || is_for_command(after->launch, is) ||
        (is->kind == OPENING_GUESS && !is->is_observed))
        return NULL;
    FOR_EACH (const struct lookup, lookup, is->lookups)
        if (is_supplied(lookup) && !got_stub(before, lookup->name) && is_empty_stand_in(after, lookup))
            return lookup;
    return NULL;
}

// The lookup by which code that tries several versions would get another one than it did, or NULL.
static const struct lookup *changed_probe(struct prediction *before, const struct opening *was,
                                          const struct opening *is)
{
    struct shim_name name;
    const struct lookup *missed = was->is_from_text && was->lookups.count ? was->lookups.items[0] : NULL;
    if (!missed || missed->file || !is->loads || !is->lookups.count || !is_supplied(is->lookups.items[0]) ||
        !shim_name_parse(before->engine->arena, missed->name, &name))
        return NULL;
    struct walk walk = {&before->view,
                        {LOAD_DLOPEN, missed->name, .caller = missed->needer->home},
                        .process = before->view.process};
    return may_be_probe(&walk, &name) ? is->lookups.items[0] : NULL;
}

const struct lookup *find_harm(struct prediction *before, struct prediction *after)
{
    const struct lookup *harm = NULL;
    if (before == after)
        return harm;
    const struct fault *shortfall = short_stand_in(after);
    if (shortfall)
        return shortfall->lookup;
    struct comparison comparison = {after, shim_scratch(after->engine->arena), .mark = new_mark(before)};
    harm = crossing(after);
    harm = harm ? harm : intruder(before, after);
    // Nothing in a process that does not start has worked, nor fallen back.
    bool started = may_have_worked(before, before->openings.items[0]);
    for (size_t i = 0; !harm && i < (started ? before->openings.count : 1); i++) {
        const struct opening *was = before->openings.items[i];
        const struct opening *is = map_get(&after->by_key, was->key);
        if (!is || was->is_speculative)
            continue;
        harm = lost_fallback(before, after, was, is);
        harm = harm ? harm : changed_probe(before, was, is);
        if (!harm && may_have_worked(before, was) && !is_of_failed_import(before, was))
            harm = compare(&comparison, was, is);
    }
    shim_arena_release(&comparison.scratch);
    return harm;
}

const struct lookup *counterpart_in(const struct prediction *prediction, const struct lookup *lookup)
{
    const struct opening *opening = map_get(&prediction->by_key, lookup->opening->key);
    // The last, since a preload of ours comes after the user's.
    for (size_t i = opening ? opening->lookups.count : 0; i > 0; i--)
        if ((shim_is_dll(lookup->name) ? shim_equal_any_case
                                       : shim_equal)(opening->lookups.items[i - 1]->name, lookup->name))
            return opening->lookups.items[i - 1];
    const struct loaded *loaded = opening ? loaded_as(prediction, lookup->name) : NULL;
    return loaded ? loaded->lookup : NULL;
}

static bool has_fault_on(const struct prediction *prediction, const struct lookup *lookup)
{
    FOR_EACH (const struct fault, fault, prediction->faults)
        if (fault->lookup == lookup)
            return true;
    return false;
}

bool is_as_chosen(struct prediction *prediction, const struct lookup *chosen)
{
    const struct lookup *lookup = counterpart_in(prediction, chosen);
    const struct loaded *gets = lookup ? lookup->result : NULL;
    // A library that is where it was installed may have its own way to its parts.
    if (lookup && !lookup->file && lookup->opening->kind == OPENING_PART && lookup->need == NEED_BY_NAME)
        return !chosen->result || !has_fault_on(prediction, lookup);
    if (!gets || !chosen->result)
        return !gets && !chosen->result;
    return gets->reading == chosen->result->reading || leads_to(prediction, gets, chosen->result);
}

const struct lookup *first_unmet_choice(const struct prediction *followed, struct prediction *other)
{
    FOR_EACH (const struct lookup, chosen, followed->chosen)
        if ((chosen->opening->loads || !chosen->result) && map_get(&other->by_key, chosen->opening->key) &&
            !is_as_chosen(other, chosen))
            return chosen;
    return NULL;
}

const struct lookup *first_difference(const struct prediction *followed, struct prediction *other)
{
    const struct lookup *unmet = first_unmet_choice(followed, other);
    FOR_EACH (const struct opening, opening, followed->openings) {
        FOR_EACH (const struct lookup, lookup, opening->lookups) {
            const struct lookup *same =
                !unmet && opening->loads && lookup->result && lookup->result->name.library
                    ? counterpart_in(other, lookup)
                    : NULL;
            if (same && (same->result ? !shim_is_same_build(&same->result->module.object,
                                                            &lookup->result->module.object) &&
                                            !leads_to(other, same->result, lookup->result)
                                      : lookup->need == NEED_DEPENDENCY))
                unmet = lookup;
        }
    }
    return unmet;
}

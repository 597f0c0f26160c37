// A link changes $ORIGIN and brings new dependencies, so links are added until each process gets what it
// would if it were followed. Then a link that does harm is rejected, and that goes on. It ends, since a link
// only ever moves ahead, and a rejected one never comes back.
#include "engine/links.h"

#include "engine/driver.h"
#include "engine/family.h"
#include "engine/verify.h"
#include "finder/cuda_version.h"
#include "os/paths.h"

SHIM_LIST(requests, const struct shim_request);

struct linker {
    struct engine *engine;
    const struct overlay *overlay;
    struct predictions plain, followed, linked;
    struct plan plan;
    struct map requests;   // by name, those that its link serves
    struct links rejected; // each also at any placement further ahead
};

static const char *absolute(struct shim_arena *arena, const char *path)
{
    return shim_os_is_absolute(path) ? path : shim_os_real_path(arena, path);
}

struct link link_for(const struct prediction *followed, const struct search *chosen)
{
    const struct choice *choice = chosen->choice;
    bool to_stand_in = chosen->result && chosen->result->module.object.is_stand_in;
    bool is_for_start = to_stand_in && followed->program && chosen->load->kind == ROLE_START &&
                        !followed->engine->is_gpu_optional && !is_fully_replaced(&choice->request.name);
    return (struct link){chosen->name, absolute(followed->engine->arena, choice->file),
                         chosen->without->to_beat, chosen->origin, .to_stand_in = to_stand_in, is_for_start,
                         // A stub would have loaded.
                         is_for_start && !(choice->rejected && choice->rejected->verdict == SHIM_STUB),
                         chosen->need == NEED_BY_NAME, choice->is_asked_for};
}

static bool is_rejected(const struct linker *linker, const struct link *link)
{
    struct engine *engine = linker->engine;
    FOR_EACH (const struct link, rejected, linker->rejected)
        if (shim_equal(rejected->name, link->name) && rejected->placement <= link->placement &&
            read_object(engine, rejected->target) == read_object(engine, link->target))
            return true;
    return link->placement == PLACE_PRELOAD && !engine->system->has_global_scope;
}

// A prediction keeps the plan that it was made with, so each change makes a new list. `link` may be NULL.
static void replace_link(struct linker *linker, const struct link *old, const struct link *link)
{
    struct shim_arena *arena = linker->engine->arena;
    struct plan plan = {0};
    FOR_EACH (const struct link, other, linker->plan.links)
        if (other != old &&
            !(old && other->main_library && shim_equal(other->main_library->name, old->name) &&
              !(link && shim_equal(link->target, old->target))))
            shim_push(arena, &plan.links, other);
        else if (other == old && link)
            shim_push(arena, &plan.links, KEEP(arena, struct link, link));
    if (!old)
        shim_push(arena, &plan.links, KEEP(arena, struct link, link));
    linker->plan = plan;
}

static void reject(struct linker *linker, const struct link *link)
{
    shim_push(linker->engine->arena, &linker->rejected, link);
    if (link_named(&linker->plan, link->name))
        replace_link(linker, link_named(&linker->plan, link->name), NULL);
}

static bool serves(struct engine *engine, const struct link *link, const struct shim_request *request)
{
    const struct shim_candidate *verdict =
        request && request->name.library ? judge(engine, request, link->target) : NULL;
    return verdict && verdict->verdict == SHIM_FIT &&
           !first_lacking(engine, read_object(engine, link->target), &request->symbols);
}

// There is one link for a name. Where processes have chosen different files, the first stays unless only the
// other serves all. Returns whether the plan has changed. The request may be NULL.
static bool offer(struct linker *linker, struct link link, const struct shim_request *request)
{
    struct engine *engine = linker->engine;
    const struct link *old = link_named(&linker->plan, link.name);
    const char *key = name_key(engine->arena, link.name);
    map_add(engine->arena, &linker->requests, key, NEW(engine->arena, struct requests));
    struct requests *requests = map_get(&linker->requests, key);
    if (engine->only_preloads && link.is_optional)
        return false;
    link.placement = engine->only_preloads ? PLACE_PRELOAD : link.placement;
    bool replaces = old && read_object(engine, old->target) != read_object(engine, link.target);
    if (replaces && serves(engine, old, request)) {
        link = (struct link){old->name, old->target, link.placement, old->origin,
                             .is_optional = link.is_optional};
        replaces = false;
    }
    for (size_t i = 0; replaces && !old->main_library && i < requests->count; i++)
        if (!request || !serves(engine, &link, requests->items[i]))
            return false;
    if (old) {
        link.placement = old->placement > link.placement ? old->placement : link.placement;
        link.is_optional &= old->is_optional;
        link.is_for_start |= !replaces && old->is_for_start;
        link.is_required |= !replaces && old->is_required;
        link.is_asked_for |= old->is_asked_for;
    }
    if (is_rejected(linker, &link))
        return false;
    if (!old)
        requests->count = 0;
    if (!shim_holds(requests, request))
        shim_push(engine->arena, requests, request);
    if (old && !replaces && link.placement == old->placement && link.is_optional == old->is_optional)
        return false;
    if (replaces)
        shim_push(engine->arena, &linker->rejected,
                  KEEP(engine->arena, struct link, &((struct link){old->name, .target = old->target})));
    replace_link(linker, old, &link);
    return true;
}

static enum placement on_the_path(enum placement placement)
{
    return placement == PLACE_LAST ? PLACE_LAST : PLACE_FIRST;
}

// Links the parts that a linked library opens by name, since its $ORIGIN no longer leads to them.
static void add_family(struct linker *linker, struct prediction *plain, const struct loaded *library)
{
    struct engine *engine = linker->engine;
    const struct link *main_library = link_named(&linker->plan, library->search->name);
    const struct family *family = family_of(engine, &library->name, library->search->file);
    FOR_EACH (const struct shim_module, member, family->members) {
        struct search search = search_without_links(plain, NULL, member->object.soname);
        struct link link = {
            search.name,  member->path,       on_the_path(search.to_beat), library->search->origin,
            main_library, .is_optional = true};
        bool is_reached =
            search.file && shim_is_same_build(&read_object(engine, search.file)->object, &member->object);
        if (!is_reached && !engine->only_preloads && !link_named(&linker->plan, link.name) &&
            !is_rejected(linker, &link))
            replace_link(linker, NULL, &link);
    }
}

// Offers a link for each of resolve()'s choices that the process does not get yet. Returns whether the plan
// has changed.
static bool link_choices(struct linker *linker, size_t process)
{
    struct prediction *linked = linker->linked.items[process];
    const struct prediction *followed = linker->followed.items[process];
    bool has_changed = false;
    FOR_EACH (const struct search, chosen, followed->chosen) {
        const struct search *search = counterpart_in(linked, chosen);
        // The host of a plug-in may have the symbols that it is not linked to.
        bool can_be_linked = chosen->need == NEED_SYMBOL
                                 ? !chosen->load->may_fail
                                 : search && chosen->result && !chosen->choice->is_own;
        if (!can_be_linked || is_as_chosen(linked, chosen))
            continue;
        struct link link = link_for(followed, chosen);
        link.placement = chosen->need == NEED_SYMBOL ? PLACE_PRELOAD : search->to_beat;
        if (!offer(linker, link, &chosen->choice->request))
            continue;
        has_changed = true;
        bool is_part = chosen->load->kind == ROLE_PART && chosen->need == NEED_BY_NAME;
        if (shim_equal(link_named(&linker->plan, link.name)->target, link.target))
            add_family(linker, linker->plain.items[process], is_part ? chosen->needer : chosen->result);
    }
    return has_changed;
}

// Offers links for what a linked library used to find through its $ORIGIN, and for what a module gets only if
// another was imported first.
static bool link_lost_files(struct linker *linker, size_t process)
{
    bool has_changed = false;
    FOR_EACH (const struct load, load, linker->linked.items[process]->loads) {
        FOR_EACH (const struct search, search, load->searches) {
            const struct search *had = search->depends_on_order ? search->result->search
                                       : link_behind(search) && !search->link
                                           ? counterpart_in(linker->followed.items[process], search)
                                           : NULL;
            if (!had || !had->result || had->is_presumed || strchr(search->name, '/') ||
                (had->without && !search->depends_on_order) ||
                (!search->depends_on_order && search->result &&
                 search->result->reading == had->result->reading))
                continue;
            struct link link = {search->name, absolute(linker->engine->arena, had->file), search->to_beat,
                                "beside it", .is_optional = search->need == NEED_BY_NAME};
            has_changed |= offer(linker, link, NULL);
        }
    }
    return has_changed;
}

static bool add_links(struct linker *linker)
{
    bool has_changed = false;
    for (size_t i = 0; i < linker->followed.count; i++)
        has_changed |= link_choices(linker, i);
    for (size_t i = 0; !has_changed && i < linker->followed.count; i++)
        has_changed = link_lost_files(linker, i);
    return has_changed;
}

static bool is_same(const struct link *a, const struct link *b)
{
    return a && b && a->placement == b->placement && shim_equal(a->target, b->target) &&
           a->is_asked_for == b->is_asked_for;
}

// Whether one plan has a link that the other lacks, and that the process would meet.
static bool differs_for(const struct prediction *prediction, const struct plan *one, const struct plan *other)
{
    for (size_t i = 0; one && i < one->links.count; i++) {
        const struct link *link = one->links.items[i];
        if (!is_same(link, link_named(other, link->name)) &&
            (link->placement == PLACE_PRELOAD ||
             map_get(&prediction->searched, name_key(prediction->engine->arena, link->name))))
            return true;
    }
    return false;
}

static void predict_again(struct linker *linker)
{
    const struct plan *plan = KEEP(linker->engine->arena, struct plan, &linker->plan);
    FOR_EACH (const struct prediction, last, linker->linked)
        if (differs_for(last, plan, last->conditions.plan) || differs_for(last, last->conditions.plan, plan))
            linker->linked.items[last_at] =
                examine(linker->engine, last->process, (struct conditions){plan, .overlay = linker->overlay});
}

// Whether a link for one package would take the place of another's own copy. They share a process, but each
// is predicted alone, so find_harm() cannot see this.
static bool displaces_copy_of_package(const struct linker *linker, const struct link *link)
{
    bool displaces = false;
    bool is_used = false;
    FOR_EACH (const struct prediction, plain, linker->plain) {
        const struct loaded *own = plain->process->package ? loaded_as(plain, link->name) : NULL;
        const struct loaded *linked =
            plain->process->package ? loaded_as(linker->linked.items[plain_at], link->name) : NULL;
        if (own && own->reading == read_object(linker->engine, link->target))
            return false;
        displaces |= own && !own->nearest_wrong && !own->module.object.is_stand_in;
        is_used |= linked && linked->search->link;
    }
    return displaces && is_used && !link->is_asked_for;
}

// Returns whether it has rejected any.
static bool reject_harmful_link(struct linker *linker)
{
    for (size_t i = 0; linker->plan.links.count && i < linker->linked.count; i++) {
        const struct search *harm = find_harm(linker->plain.items[i], linker->linked.items[i]);
        const struct link *culprit = link_behind(harm);
        if (culprit && !is_rejected(linker, culprit))
            reject(linker, culprit);
        // Where no one link can be blamed, none is trusted.
        else if (harm)
            while (linker->plan.links.count)
                reject(linker, linker->plan.links.items[0]);
        if (harm)
            return true;
    }
    FOR_EACH (const struct link, link, linker->plan.links) {
        if (displaces_copy_of_package(linker, link)) {
            reject(linker, link);
            return true;
        }
    }
    return false;
}

static void note_links_used(struct shim_arena *arena, const struct prediction *prediction, struct map *used)
{
    FOR_EACH (const struct load, load, prediction->loads)
        FOR_EACH (const struct search, search, load->searches)
            if (search->link)
                map_add(arena, used, name_key(arena, search->link->name), search);
}

// A link may have been wanted by a library that has since been replaced. No prediction meets it, so none
// changes.
static void drop_unused_links(struct linker *linker)
{
    struct shim_arena *arena = linker->engine->arena;
    struct map used = {0};
    struct plan kept = {0};
    FOR_EACH (const struct prediction, prediction, linker->linked)
        if (prediction->conditions.plan)
            note_links_used(arena, prediction, &used);
    FOR_EACH (const struct link, link, linker->plan.links)
        if (map_get(&used, name_key(arena, link->name)) ||
            (link->main_library && map_get(&used, name_key(arena, link->main_library->name))))
            shim_push(arena, &kept.links, link);
    linker->plan = kept;
}

static bool would_do_harm(struct linker *linker, const struct link *link)
{
    struct shim_arena *arena = linker->engine->arena;
    struct plan *with = NEW(arena, struct plan);
    shim_push_all(arena, &with->links, &linker->plan.links);
    shim_push(arena, &with->links, link);
    FOR_EACH (const struct prediction, after, linker->linked)
        if (map_get(&after->searched, link->name) &&
            find_harm(linker->plain.items[after_at],
                      examine(linker->engine, after->process,
                              (struct conditions){with, .overlay = linker->overlay})))
            return true;
    return false;
}

// Links libcuda.so to the driver that the process gets under its SONAME. Two files would be two drivers in
// one process, even where one is a copy of the other.
static void give_link_name(struct linker *linker, struct prediction *prediction, const struct load *load)
{
    struct engine *engine = linker->engine;
    struct loaded *gets = load->roots.count ? load->roots.items[0] : NULL;
    if (!gets || !is_the_driver(&gets->name) || gets->is_wrong || link_named(&linker->plan, DRIVER_LINK_NAME))
        return;
    struct loaded *opener = load->searches.count ? load->searches.items[0]->needer : prediction->program;
    struct link link = {DRIVER_LINK_NAME, gets->search->file, .origin = gets->search->origin,
                        .is_optional = true};
    if (gets->module.object.is_stand_in) {
        struct shim_request request = request_in(prediction, opener, &gets->name);
        const struct shim_candidate *real = find_real(engine, &request).chosen;
        link.target = real ? real->module.path : NULL;
    }
    if (!link.target)
        return;
    struct search reached = search_without_links(prediction, opener, DRIVER_LINK_NAME);
    if (reached.file && (read_object(engine, reached.file)->object.is_stand_in ||
                         read_object(engine, reached.file) == read_object(engine, link.target)))
        return;
    if (!shim_os_is_absolute(link.target))
        link.target = shim_os_real_path(engine->arena, link.target);
    // Preloading answers to the SONAME alone, so it cannot beat a DT_RPATH for this name.
    link.placement = on_the_path(reached.to_beat);
    const struct link *kept = KEEP(engine->arena, struct link, &link);
    if (is_rejected(linker, kept))
        return;
    shim_push(engine->arena, would_do_harm(linker, kept) ? &linker->rejected : &linker->plan.links, kept);
}

static struct linker settle(struct linker linker)
{
    shim_push_all(linker.engine->arena, &linker.linked, &linker.plain);
    while (!linker.engine->past_limit && (add_links(&linker) || reject_harmful_link(&linker)))
        predict_again(&linker);
    return linker;
}

// Adds the programs that may inherit the links and preloads, so that they come to no harm. Returns whether
// any would meet the plan. It knows only those that come with the input.
static bool add_children(struct linker *linker, const struct plan *plan)
{
    static const struct process any_child;
    struct engine *engine = linker->engine;
    struct conditions conditions = {.overlay = linker->overlay};
    size_t count = linker->plain.count;
    shim_push(engine->arena, &linker->plain, examine(engine, &any_child, conditions));
    for (size_t i = 0; i < count; i++) {
        FOR_EACH (const char, path, linker->plain.items[i]->process->may_start) {
            const struct reading *reading = read_object(engine, path);
            if (!reading->defect && reading->object.interpreter)
                shim_push(engine->arena, &linker->plain,
                          examine(engine,
                                  KEEP(engine->arena, struct process,
                                       &((struct process){path, .is_other_process = true})),
                                  conditions));
        }
    }
    bool is_met = false;
    for (size_t i = count; i < linker->plain.count; i++)
        is_met |= differs_for(linker->plain.items[i], plan, NULL);
    return is_met;
}

struct linking plan_links(struct engine *engine, const struct predictions *plain,
                          const struct predictions *followed, const struct overlay *overlay,
                          bool is_inherited)
{
    struct linker fresh = {engine, overlay, .followed = *followed};
    shim_push_all(engine->arena, &fresh.plain, plain);
    struct linker linker = settle(fresh);
    // What is healthy does not pay for reading the programs that it may start.
    if (is_inherited && linker.plan.links.count && add_children(&fresh, &linker.plan))
        linker = settle(fresh);
    drop_unused_links(&linker);
    linker.linked.count = plain->count;
    for (size_t i = 0; engine->system->has_link_names && !engine->only_preloads && i < linker.linked.count;
         i++)
        FOR_EACH (const struct load, load, linker.linked.items[i]->loads)
            if (load->kind == ROLE_BY_NAME)
                give_link_name(&linker, linker.linked.items[i], load);
    return (struct linking){linker.plan, linker.linked};
}

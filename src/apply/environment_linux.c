// What a plan becomes on Linux: link directories on LD_LIBRARY_PATH, and preloads.
#include "apply/environment.h"

#include "base/text.h"
#include "finder/gpu.h"

// AddressSanitizer refuses to start behind a preloaded library, lest that replace malloc, which ours never
// do. Preloading its runtime instead would put it into every child.
static void allow_preload_under_sanitizer(struct environment *environment)
{
    FOR_EACH (const struct prediction, prediction, environment->solution->after)
        FOR_EACH (const struct loaded, object, prediction->loads.items[0]->objects)
            FOR_EACH (const char, needed, object->module.object.needed)
                if (shim_match("libasan.so*|libclang_rt.asan*", needed))
                    extend_variable(environment, "ASAN_OPTIONS", NULL, "verify_asan_link_order=0");
}

static void apply_links(struct environment *environment, bool for_start)
{
    struct shim_arena *arena = environment->arena;
    struct links links[PLACE_PRELOAD + 1] = {0};
    FOR_EACH (const struct link, link, environment->solution->plan.links)
        if (link->is_for_start == for_start)
            shim_push(arena, &links[link->placement], link);
    // A required stand-in has to lie beside its marker.
    bool needs_marker =
        !environment->engine->only_preloads ||
        shim_has_gpu(&environment->engine->machine, &environment->solution->before.items[0]->real);
    const char *marked = for_start && needs_marker ? directory_for(environment, &links[PLACE_PRELOAD]) : NULL;
    FOR_EACH (const struct link, link, links[PLACE_PRELOAD]) {
        const char *preload = marked ? shim_path(arena, marked, link->name) : link->target;
        if (!marked && !preloads_by_path(link)) {
            // Under its own name, the loader would meet the wrong copy first.
            struct link *renamed = KEEP(arena, struct link, link);
            preload = renamed->name = shim_format(arena, "cudashim-%s", link->name);
            shim_push(arena, &links[PLACE_LAST], renamed);
        }
        extend_variable(environment, "LD_PRELOAD", NULL, preload);
        allow_preload_under_sanitizer(environment);
    }
    const char *first = directory_for(environment, &links[PLACE_FIRST]);
    extend_variable(environment, "LD_LIBRARY_PATH", first, directory_for(environment, &links[PLACE_LAST]));
}

// Empty stand-ins have directories of their own, which the follower keeps from the program's children.
void apply_plan(struct environment *environment)
{
    if (environment->engine->system != HOST_SYSTEM)
        return;
    apply_links(environment, false);
    apply_links(environment, true);
}

#include "summaries.h"

#include "os/paths.h"
#include "scratch.h"

static const char *const troubles[] = {
    [SHIM_FIT] = "fit",
    [SHIM_OTHER_RELEASE] = "of another release",
    [SHIM_LACKS_NAMES] = "lacks names",
    [SHIM_DEFECTIVE] = "defective",
    [SHIM_OTHER_ARCHITECTURE] = "of another architecture",
    [SHIM_OTHER_LIBRARY] = "another library",
    [SHIM_OTHER_MAJOR] = "of another major",
    [SHIM_STUB] = "a stub",
    [SHIM_STAND_IN] = "a stand-in",
    [SHIM_NOT_FOR_WSL] = "not for WSL",
    [SHIM_OLDER_THAN_KERNEL] = "too old",
    [SHIM_NEEDS_NEWER_SYSTEM] = "for a newer system",
    [SHIM_FAILED] = "fails",
};
static const char *const placements[] = {
    [PLACE_LAST] = "last", [PLACE_FIRST] = "first", [PLACE_PRELOAD] = "preloaded"};

static const char *trouble_of(const struct failure *failure)
{
    const char *trouble = failure->gets                  ? troubles[failure->gets->verdict]
                          : failure->need == NEED_SYMBOL ? "not linked"
                                                         : "missing";
    return shim_format(arena, "%s %s", within_scratch(failure->name.file), trouble);
}

const char *file_for(const struct prediction *prediction, const char *name)
{
    const struct loaded *object = loaded_as(prediction, name);
    return object ? within_scratch(tidy_path(arena, object->search->file)) : "nothing";
}

const char *failures_in(const struct prediction *prediction)
{
    struct shim_strings items = {0};
    FOR_EACH (const struct failure, failure, prediction->failures)
        shim_push(
            arena, &items,
            shim_format(arena, "%s%s", trouble_of(failure), failure->is_optional ? " (excusable)" : ""));
    return shim_join(arena, &items, "; ");
}

const char *links_in(struct solution solution)
{
    struct shim_strings items = {0};
    FOR_EACH (const struct link, link, solution.plan.links) {
        bool is_renamed = !shim_equal(link->name, shim_base_name(link->target));
        shim_push(arena, &items,
                  shim_format(arena, "%s %s%s%s", within_scratch(tidy_path(arena, link->target)),
                              placements[link->placement], is_renamed ? " as " : "",
                              is_renamed ? link->name : ""));
    }
    return shim_join(arena, &items, "; ");
}

const char *problems_in(struct solution solution)
{
    struct shim_strings items = {0};
    FOR_EACH (const struct diagnosis, diagnosis, solution.diagnoses)
        shim_push(arena, &items,
                  shim_format(arena, "%s%s%s", trouble_of(diagnosis->failure),
                              diagnosis->cure ? " (cured)" : "", is_serious(diagnosis) ? "" : " (minor)"));
    return shim_join(arena, &items, "; ");
}

// Puts the engine's problems into words.
#include "report/related.h"

#include "base/text.h"

#include <assert.h>

enum {
    MOST_NAMED = 3,
    MOST_PASSED_OVER = 4
};

static const char *needer_of(const struct failure *failure)
{
    return failure->needer ? shim_base_name(failure->needer->real->path) : "a program";
}

static const char *wrong_copy_headline(struct shim_arena *arena, const struct failure *failure)
{
    assert(failure->gets);
    const char *symbol = failure->missing ? failure->missing->symbols.items[0] : NULL;
    const char *release = shim_release_in_symbol(arena, symbol);
    if (failure->gets->verdict == SHIM_STAND_IN)
        return shim_format(arena, "%s needs %s, which cudashim's stand-in for %s lacks", needer_of(failure),
                           symbol, failure->name.file);
    if (release)
        return shim_format(arena, "%s needs %s %s, and the loader gives it %s", needer_of(failure),
                           failure->name.stem, release,
                           *failure->gets->version ? failure->gets->version : "an older one");
    return shim_format(arena, "the %s that the loader takes will not do: %s", failure->name.file,
                       failure->gets->reason);
}

static const char *headline_for_one(struct shim_arena *arena, const struct related_diagnoses *related)
{
    const struct failure *failure = related->libraries.items[0]->failure;
    const char *file = failure->name.file;
    if (!failure->name.library && failure->missing)
        return shim_format(arena, "%s needs version %s of %s, and the loader gives it a copy without that",
                           needer_of(failure), failure->missing->symbols.items[0], file);
    if (!failure->name.library)
        return shim_format(arena, "%s is needed and cannot be loaded; it is not one of NVIDIA's", file);
    switch (related->kind) {
    case KIND_UNLINKED:
        return shim_format(arena, "%s calls %s, and is not linked to %s", needer_of(failure),
                           failure->missing->symbols.items[0], file);
    case KIND_OFF_PATH:
        return shim_format(arena,
                           failure->name.hashed ? "%s is on this machine, but not under that name and path"
                                                : "%s is on this machine, but where the loader does not look",
                           file);
    case KIND_NO_DRIVER:
        if (!is_the_driver(&failure->name))
            return shim_format(
                arena, "%s is needed, and no usable copy is on this machine: it comes with NVIDIA's driver",
                file);
        return shim_format(arena, "%s is needed to start, and this machine has no usable NVIDIA driver",
                           file);
    case KIND_MISSING:
        return shim_format(arena, "%s is needed, and no usable copy is on this machine%s", file,
                           is_fully_replaced(&failure->name) ? ": NVIDIA no longer ships it" : "");
    default:
        return wrong_copy_headline(arena, failure);
    }
}

// "torch", "cupy and torch", or "cupy, jax, torch and 2 more"
static const char *packages_in_words(struct shim_arena *arena, const struct shim_strings *packages)
{
    size_t ahead = packages->count > MOST_NAMED ? MOST_NAMED : packages->count - 1;
    const char *last = packages->count > MOST_NAMED ? shim_format(arena, "%zu more", packages->count - ahead)
                                                    : packages->items[ahead];
    return ahead
               ? shim_format(
                     arena, "%s and %s",
                     shim_join(arena, &(struct shim_strings){.items = packages->items, .count = ahead}, ", "),
                     last)
               : last;
}

// Whoever imports a package has never heard of its files, nor of the loader. NULL for other causes.
static const char *headline_for_package(struct shim_arena *arena, const struct related_diagnoses *related)
{
    const struct failure *failure = related->libraries.items[0]->failure;
    const char *package = related->packages.count ? packages_in_words(arena, &related->packages) : NULL;
    bool is_one = related->libraries.count == 1;
    const char *what = is_one ? failure->name.file
                              : shim_format(arena, "%zu of NVIDIA's libraries", related->libraries.count);
    if (package && related->kind == KIND_OFF_PATH)
        return shim_format(arena, "%s cannot find %s, which %s installed in %s", package, what,
                           is_one ? "is" : "are", shim_os_native_path(arena, related->installation));
    if (package && related->kind == KIND_MISSING && failure->name.library &&
        !is_fully_replaced(&failure->name))
        return shim_format(arena, "%s %s %s, which %s not installed", package,
                           related->packages.count > 1 ? "need" : "needs", what, is_one ? "is" : "are");
    return NULL;
}

static const char *headline_of(struct shim_arena *arena, const struct related_diagnoses *related)
{
    size_t count = related->libraries.count;
    const char *for_package = headline_for_package(arena, related);
    if (for_package)
        return for_package;
    if (count == 1)
        return headline_for_one(arena, related);
    if (related->kind == KIND_OFF_PATH)
        return shim_format(arena, "%zu libraries are in %s, where the loader does not look", count,
                           shim_os_native_path(arena, related->installation));
    if (related->kind == KIND_MISSING)
        return shim_format(arena, "%zu libraries are needed, and no usable copies are on this machine",
                           count);
    return shim_format(arena, "%s; so it is with %zu more from the same place",
                       headline_for_one(arena, related), count - 1);
}

static void add_names(struct shim_arena *arena, struct problem *problem,
                      const struct related_diagnoses *related)
{
    struct shim_strings names = {0};
    FOR_EACH (const struct diagnosis, diagnosis, related->libraries)
        shim_push(arena, &names, diagnosis->failure->name.file);
    if (names.count > 1 && !related->installation)
        add_evidence(arena, problem, "names", shim_join(arena, &names, ", "));
    for (size_t i = 0; i < related->needers.count && i < MOST_NAMED; i++) {
        size_t more = i + 1 == MOST_NAMED ? related->needers.count - MOST_NAMED : 0;
        add_evidence(arena, problem, "needs",
                     more ? shim_format(arena, "%s  (and %zu more)", related->needers.items[i], more)
                          : related->needers.items[i]);
    }
}

// The user's error message may name what the wrong copy lacks, rather than the copy.
static void add_consequences(struct shim_arena *arena, struct problem *problem, const struct failure *failure)
{
    FOR_EACH (const struct failure, other, failure->prediction->failures)
        for (const struct loaded *needer = other->needer ? other->needer->nearest_wrong : NULL;
             needer && failure->gets; needer = wrong_copy_above(needer))
            if (needer == failure->search->result && other->need == NEED_DEPENDENCY && other != failure)
                add_evidence(arena, problem, "hence",
                             shim_format(arena, "that copy fails on %s", other->name.file));
}

static void add_evidence_of(struct shim_arena *arena, struct problem *problem,
                            const struct related_diagnoses *related)
{
    const struct diagnosis *diagnosis = related->libraries.items[0];
    const struct failure *failure = diagnosis->failure;
    if (failure->missing)
        add_evidence(arena, problem, "symbol", failure->missing->symbols.items[0]);
    if (failure->gets)
        add_evidence(arena, problem, "gets",
                     is_empty_stand_in_only(failure)
                         ? shim_format(arena, "%s: only a stand-in", located(arena, failure->gets))
                         : located(arena, failure->gets));
    else if (failure->need != NEED_SYMBOL)
        add_evidence(arena, problem, "gets", failure->search->file ? failure->search->file : "nothing");
    FOR_EACH (const struct diagnosis, each, related->libraries)
        add_consequences(arena, problem, each->failure);
    FOR_EACH (const struct diagnosis, each, related->libraries) {
        const char *name = each->failure->name.file;
        bool needs_name = each_at && each->fits && !shim_ends_with(each->fits->module.path, name);
        if (each->fits)
            add_evidence(arena, problem, "fits",
                         shim_format(arena, "%s%s%s", located(arena, each->fits), needs_name ? ", for " : "",
                                     needs_name ? name : ""));
    }
    if (diagnosis->fits)
        return;
    FOR_EACH (const struct shim_candidate, other, diagnosis->candidates)
        if (other_at < MOST_PASSED_OVER &&
            !(failure->gets &&
              shim_same_file(&other->module.object.file, &failure->gets->module.object.file)))
            add_evidence(arena, problem, "not",
                         shim_format(arena, "%s: %s", located(arena, other), other->reason));
}

static void report_related(const struct examination *examination, const struct related_diagnoses *related)
{
    struct shim_arena *arena = examination->arena;
    const struct diagnosis *diagnosis = related->libraries.items[0];
    const struct failure *failure = diagnosis->failure;
    bool runs_elsewhere =
        examination->engine->platform != SHIM_HOST_PLATFORM || examination->input->kind == INPUT_BUILD_FOLDER;
    bool is_named = examination->target.has_named_gpus;
    if (is_named && is_empty_stand_in_only(failure) && !failure->search->link &&
        (!failure->search->without || failure->prediction->process->bundle)) {
        FOR_EACH (const struct diagnosis, each, related->libraries)
            add_doubt(examination->report,
                      shim_format(arena, "%s is a stand-in, so the kernels of the real one were not checked",
                                  each->failure->name.file),
                      commented(arena, "ask again on a machine that has the real one"));
        return;
    }
    if (comes_with_driver(&failure->name) && (is_named || (!failure->gets && runs_elsewhere))) {
        add_note(examination->report,
                 shim_format(
                     arena,
                     "%s must come from the driver of the machine that this runs on, or from cudashim there",
                     failure->name.file));
        return;
    }
    // That is for check_driver(), which knows about rebooting.
    if (is_the_driver(&failure->name) && !diagnosis->fits && failure->gets &&
        failure->gets->verdict == SHIM_OLDER_THAN_KERNEL &&
        examination->engine->platform == SHIM_HOST_PLATFORM)
        return;
    struct problem *problem = add_problem(
        examination->report, (struct problem){related->kind, failure->name.file,
                                              failure->needer ? failure->needer->real->path : NULL,
                                              .headline = headline_of(arena, related)});
    add_names(arena, problem, related);
    add_evidence_of(arena, problem, related);
    prescribe(examination, related, problem);
}

// A sentence on a failure that does not make the input unhealthy, or NULL if it is of no interest.
static const char *remark_on(struct shim_arena *arena, const struct diagnosis *diagnosis)
{
    const struct failure *failure = diagnosis->failure;
    const char *file = failure->name.file;
    if (failure->need == NEED_BY_NAME && failure->load->is_delayed && failure->name.library)
        return shim_format(arena,
                           "%s loads %s at its first call, and no usable copy is on this machine; unless it "
                           "checks first, that call ends it with 0xC06D007E%s",
                           needer_of(failure), file,
                           stand_in_for(failure->prediction->engine, &failure->name)
                               ? "; under `cudashim run --gpu-optional` the call returns an error instead"
                               : "");
    if (failure->need == NEED_BY_NAME && failure->load->is_observed && !comes_with_driver(&failure->name))
        return shim_format(arena, "%s asks for %s, of which no usable copy is on this machine",
                           needer_of(failure), file);
    if (failure->need == NEED_BY_NAME)
        return diagnosis->fits
                   ? shim_format(arena, "code that opens %s by name alone needs `cudashim run`", file)
                   : NULL;
    if (failure->load->kind == ROLE_BY_NAME || failure->load->kind == ROLE_PART)
        return NULL;
    if (!failure->needer)
        return shim_format(arena, "%s, which may never be used, is damaged", failure->search->file);
    const char *needer = shown(arena, failure->needer->real->path);
    if (failure->is_self_served)
        return shim_format(
            arena,
            "%s calls %s without linking to %s, which works only if it first opens that with RTLD_GLOBAL",
            needer, failure->missing->symbols.items[0], file);
    if (failure->need == NEED_SYMBOL)
        return shim_format(arena, "%s loads only if its host supplies %s", needer,
                           failure->missing->symbols.items[0]);
    if (failure->search->depends_on_order)
        return shim_format(arena,
                           "%s finds %s only after another module has loaded it; `cudashim run` makes sure",
                           needer, file);
    return shim_format(arena, "%s, which may never be used, will not load without %s%s", needer,
                       failure->missing && !failure->name.library ? "a newer " : "", file);
}

static void add_remarks(const struct examination *examination)
{
    struct shim_arena *arena = examination->arena;
    struct map told = {0};
    size_t others = 0;
    FOR_EACH (const struct solution, solution, examination->solutions) {
        FOR_EACH (const struct diagnosis, diagnosis, solution->diagnoses) {
            const struct failure *failure = diagnosis->failure;
            if (diagnosis->fits && (!failure->gets || failure->gets->verdict == SHIM_DEFECTIVE))
                list_library(examination->report,
                             (struct report_library){failure->name.file, diagnosis->fits->module.path,
                                                     diagnosis->fits->origin, false});
            const char *remark =
                is_serious(diagnosis) || failure->is_knock_on || map_get(&told, failure->name.file)
                    ? NULL
                    : remark_on(arena, diagnosis);
            if (remark && map_add(arena, &told, failure->name.file, remark) &&
                (failure->name.library || ++others <= MOST_NAMED))
                add_note(examination->report, remark);
        }
    }
    if (others > MOST_NAMED)
        add_note(examination->report, shim_format(arena,
                                                  "%zu more libraries that are not NVIDIA's are missed by "
                                                  "such files; name a file to see what it lacks",
                                                  others - MOST_NAMED));
}

void check_libraries(const struct examination *examination)
{
    struct related_lists causes = group_diagnoses(examination);
    FOR_EACH (const struct related_diagnoses, related, causes)
        report_related(examination, related);
    add_remarks(examination);
}

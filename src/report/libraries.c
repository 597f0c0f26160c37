// Puts the engine's problems into words.
#include "report/causes.h"

#include "base/text.h"

#include <assert.h>

enum {
    MOST_NAMED = 3,
    MOST_PASSED_OVER = 4
};

static const char *needer_of(const struct fault *fault)
{
    return fault->needer ? shim_base_name(fault->needer->home->path) : "a program";
}

static const char *wrong_copy_headline(struct shim_arena *arena, const struct fault *fault)
{
    assert(fault->gets);
    const char *symbol = fault->gap ? fault->gap->symbols.items[0] : NULL;
    const char *release = shim_release_in_symbol(arena, symbol);
    if (fault->gets->verdict == SHIM_STAND_IN)
        return shim_format(arena, "%s needs %s, which cudashim's stand-in for %s lacks", needer_of(fault),
                           symbol, fault->name.file);
    if (release)
        return shim_format(arena, "%s needs %s %s, and the loader gives it %s", needer_of(fault),
                           fault->name.stem, release,
                           *fault->gets->version ? fault->gets->version : "an older one");
    return shim_format(arena, "the %s that the loader takes will not do: %s", fault->name.file,
                       fault->gets->reason);
}

static const char *headline_for_one(struct shim_arena *arena, const struct cause *cause)
{
    const struct fault *fault = cause->libraries.items[0]->fault;
    const char *file = fault->name.file;
    if (!fault->name.library && fault->gap)
        return shim_format(arena, "%s needs version %s of %s, and the loader gives it a copy without that",
                           needer_of(fault), fault->gap->symbols.items[0], file);
    if (!fault->name.library)
        return shim_format(arena, "%s is needed and cannot be loaded; it is not one of NVIDIA's", file);
    switch (cause->kind) {
    case KIND_UNLINKED:
        return shim_format(arena, "%s calls %s, and is not linked to %s", needer_of(fault),
                           fault->gap->symbols.items[0], file);
    case KIND_OFF_PATH:
        return shim_format(arena,
                           fault->name.hashed ? "%s is on this machine, but not under that name and path"
                                              : "%s is on this machine, but where the loader does not look",
                           file);
    case KIND_NO_DRIVER:
        if (!is_the_driver(&fault->name))
            return shim_format(
                arena, "%s is needed, and no usable copy is on this machine: it comes with NVIDIA's driver",
                file);
        return shim_format(arena, "%s is needed to start, and this machine has no usable NVIDIA driver",
                           file);
    case KIND_MISSING:
        return shim_format(arena, "%s is needed, and no usable copy is on this machine%s", file,
                           is_fully_replaced(&fault->name) ? ": NVIDIA no longer ships it" : "");
    default:
        return wrong_copy_headline(arena, fault);
    }
}

// "torch", "cupy and torch", or "cupy, jax, torch and 2 more"
static const char *packages_in_words(struct shim_arena *arena, const struct shim_texts *packages)
{
    size_t ahead = packages->count > MOST_NAMED ? MOST_NAMED : packages->count - 1;
    const char *last = packages->count > MOST_NAMED ? shim_format(arena, "%zu more", packages->count - ahead)
                                                    : packages->items[ahead];
    return ahead ? shim_format(
                       arena, "%s and %s",
                       shim_join(arena, &(struct shim_texts){.items = packages->items, .count = ahead}, ", "),
                       last)
                 : last;
}

// Whoever imports a package has never heard of its files, nor of the loader. NULL for other causes.
static const char *headline_for_package(struct shim_arena *arena, const struct cause *cause)
{
    const struct fault *fault = cause->libraries.items[0]->fault;
    const char *package = cause->packages.count ? packages_in_words(arena, &cause->packages) : NULL;
    bool is_one = cause->libraries.count == 1;
    const char *what =
        is_one ? fault->name.file : shim_format(arena, "%zu of NVIDIA's libraries", cause->libraries.count);
    if (package && cause->kind == KIND_OFF_PATH)
        return shim_format(arena, "%s cannot find %s, which %s installed in %s", package, what,
                           is_one ? "is" : "are", shim_os_native_path(arena, cause->installation));
    if (package && cause->kind == KIND_MISSING && fault->name.library && !is_fully_replaced(&fault->name))
        return shim_format(arena, "%s %s %s, which %s not installed", package,
                           cause->packages.count > 1 ? "need" : "needs", what, is_one ? "is" : "are");
    return NULL;
}

static const char *headline_of(struct shim_arena *arena, const struct cause *cause)
{
    size_t count = cause->libraries.count;
    const char *for_package = headline_for_package(arena, cause);
    if (for_package)
        return for_package;
    if (count == 1)
        return headline_for_one(arena, cause);
    if (cause->kind == KIND_OFF_PATH)
        return shim_format(arena, "%zu libraries are in %s, where the loader does not look", count,
                           shim_os_native_path(arena, cause->installation));
    if (cause->kind == KIND_MISSING)
        return shim_format(arena, "%zu libraries are needed, and no usable copies are on this machine",
                           count);
    return shim_format(arena, "%s; so it is with %zu more from the same place",
                       headline_for_one(arena, cause), count - 1);
}

static void add_names(struct shim_arena *arena, struct finding *finding, const struct cause *cause)
{
    struct shim_texts names = {0};
    FOR_EACH (const struct problem, problem, cause->libraries)
        shim_push(arena, &names, problem->fault->name.file);
    if (names.count > 1 && !cause->installation)
        add_evidence(arena, finding, "names", shim_join(arena, &names, ", "));
    for (size_t i = 0; i < cause->needers.count && i < MOST_NAMED; i++) {
        size_t more = i + 1 == MOST_NAMED ? cause->needers.count - MOST_NAMED : 0;
        add_evidence(arena, finding, "needs",
                     more ? shim_format(arena, "%s  (and %zu more)", cause->needers.items[i], more)
                          : cause->needers.items[i]);
    }
}

// The user's error message may name what the wrong copy lacks, rather than the copy.
static void add_consequences(struct shim_arena *arena, struct finding *finding, const struct fault *fault)
{
    FOR_EACH (const struct fault, other, fault->prediction->faults)
        for (const struct loaded *needer = other->needer ? other->needer->nearest_fault : NULL;
             needer && fault->gets; needer = fault_above(needer))
            if (needer == fault->lookup->result && other->need == NEED_DEPENDENCY && other != fault)
                add_evidence(arena, finding, "hence",
                             shim_format(arena, "that copy fails on %s", other->name.file));
}

static void add_evidence_of(struct shim_arena *arena, struct finding *finding, const struct cause *cause)
{
    const struct problem *problem = cause->libraries.items[0];
    const struct fault *fault = problem->fault;
    if (fault->gap)
        add_evidence(arena, finding, "symbol", fault->gap->symbols.items[0]);
    if (fault->gets)
        add_evidence(arena, finding, "gets",
                     is_hollow(fault) ? shim_format(arena, "%s: only a stand-in", located(arena, fault->gets))
                                      : located(arena, fault->gets));
    else if (fault->need != NEED_SYMBOL)
        add_evidence(arena, finding, "gets", fault->lookup->file ? fault->lookup->file : "nothing");
    FOR_EACH (const struct problem, each, cause->libraries)
        add_consequences(arena, finding, each->fault);
    FOR_EACH (const struct problem, each, cause->libraries) {
        const char *name = each->fault->name.file;
        bool needs_name = each_at && each->fits && !shim_ends_with(each->fits->module.path, name);
        if (each->fits)
            add_evidence(arena, finding, "fits",
                         shim_format(arena, "%s%s%s", located(arena, each->fits), needs_name ? ", for " : "",
                                     needs_name ? name : ""));
    }
    if (problem->fits)
        return;
    FOR_EACH (const struct shim_candidate, other, problem->candidates)
        if (other_at < MOST_PASSED_OVER &&
            !(fault->gets && shim_same_file(&other->module.object.file, &fault->gets->module.object.file)))
            add_evidence(arena, finding, "not",
                         shim_format(arena, "%s: %s", located(arena, other), other->reason));
}

static void report_cause(const struct examination *examination, const struct cause *cause)
{
    struct shim_arena *arena = examination->arena;
    const struct problem *problem = cause->libraries.items[0];
    const struct fault *fault = problem->fault;
    bool runs_elsewhere =
        examination->engine->platform != SHIM_HOST_PLATFORM || examination->input->kind == INPUT_BUILD_FOLDER;
    bool is_named = examination->target.has_named_gpus;
    if (is_named && is_hollow(fault) && !fault->lookup->link &&
        (!fault->lookup->without || fault->prediction->launch->bundle)) {
        FOR_EACH (const struct problem, each, cause->libraries)
            add_doubt(examination->report,
                      shim_format(arena, "%s is a stand-in, so the kernels of the real one were not checked",
                                  each->fault->name.file),
                      commented(arena, "ask again on a machine that has the real one"));
        return;
    }
    if (comes_with_driver(&fault->name) && (is_named || (!fault->gets && runs_elsewhere))) {
        add_note(examination->report,
                 shim_format(
                     arena,
                     "%s must come from the driver of the machine that this runs on, or from cudashim there",
                     fault->name.file));
        return;
    }
    // That is for check_driver(), which knows about rebooting.
    if (is_the_driver(&fault->name) && !problem->fits && fault->gets &&
        fault->gets->verdict == SHIM_OLDER_THAN_KERNEL && examination->engine->platform == SHIM_HOST_PLATFORM)
        return;
    struct finding *finding =
        add_finding(examination->report, (struct finding){cause->kind, fault->name.file,
                                                          fault->needer ? fault->needer->home->path : NULL,
                                                          .headline = headline_of(arena, cause)});
    add_names(arena, finding, cause);
    add_evidence_of(arena, finding, cause);
    prescribe(examination, cause, finding);
}

// A sentence on a fault that does not make the input unhealthy, or NULL if it is of no interest.
static const char *remark_on(struct shim_arena *arena, const struct problem *problem)
{
    const struct fault *fault = problem->fault;
    const char *file = fault->name.file;
    if (fault->need == NEED_BY_NAME && fault->opening->is_delayed && fault->name.library)
        return shim_format(arena,
                           "%s loads %s at its first call, and no usable copy is on this machine; unless it "
                           "checks first, that call ends it with 0xC06D007E%s",
                           needer_of(fault), file,
                           stand_in_for(fault->prediction->engine, &fault->name)
                               ? "; under `cudashim run --gpu-optional` the call returns an error instead"
                               : "");
    if (fault->need == NEED_BY_NAME && fault->opening->is_observed && !comes_with_driver(&fault->name))
        return shim_format(arena, "%s asks for %s, of which no usable copy is on this machine",
                           needer_of(fault), file);
    if (fault->need == NEED_BY_NAME)
        return problem->fits
                   ? shim_format(arena, "code that opens %s by name alone needs `cudashim run`", file)
                   : NULL;
    if (fault->opening->kind == OPENING_GUESS || fault->opening->kind == OPENING_PART)
        return NULL;
    if (!fault->needer)
        return shim_format(arena, "%s, which may never be used, is damaged", fault->lookup->file);
    const char *needer = shown(arena, fault->needer->home->path);
    if (fault->is_self_served)
        return shim_format(
            arena,
            "%s calls %s without linking to %s, which works only if it first opens that with RTLD_GLOBAL",
            needer, fault->gap->symbols.items[0], file);
    if (fault->need == NEED_SYMBOL)
        return shim_format(arena, "%s loads only if its host supplies %s", needer,
                           fault->gap->symbols.items[0]);
    if (fault->lookup->depends_on_order)
        return shim_format(arena,
                           "%s finds %s only after another module has loaded it; `cudashim run` makes sure",
                           needer, file);
    return shim_format(arena, "%s, which may never be used, will not load without %s%s", needer,
                       fault->gap && !fault->name.library ? "a newer " : "", file);
}

static void add_remarks(const struct examination *examination)
{
    struct shim_arena *arena = examination->arena;
    struct map told = {0};
    size_t others = 0;
    FOR_EACH (const struct solution, solution, examination->solutions) {
        FOR_EACH (const struct problem, problem, solution->problems) {
            const struct fault *fault = problem->fault;
            if (problem->fits && (!fault->gets || fault->gets->verdict == SHIM_DEFECTIVE))
                list_library(examination->report,
                             (struct report_library){fault->name.file, problem->fits->module.path,
                                                     problem->fits->origin, false});
            const char *remark = is_serious(problem) || fault->is_knock_on || map_get(&told, fault->name.file)
                                     ? NULL
                                     : remark_on(arena, problem);
            if (remark && map_add(arena, &told, fault->name.file, remark) &&
                (fault->name.library || ++others <= MOST_NAMED))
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
    struct causes causes = group_by_cause(examination);
    FOR_EACH (const struct cause, cause, causes)
        report_cause(examination, cause);
    add_remarks(examination);
}

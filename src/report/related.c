#include "report/related.h"

#include "os/paths.h"

static const enum problem_kind kind_of_verdict[] = {
    [SHIM_OTHER_RELEASE] = KIND_WRONG_COPY,
    [SHIM_LACKS_NAMES] = KIND_TOO_OLD,
    [SHIM_DEFECTIVE] = KIND_DAMAGED,
    [SHIM_OTHER_ARCHITECTURE] = KIND_DAMAGED,
    [SHIM_OTHER_LIBRARY] = KIND_WRONG_COPY,
    [SHIM_OTHER_MAJOR] = KIND_WRONG_COPY,
    [SHIM_STUB] = KIND_STUB,
    [SHIM_STAND_IN] = KIND_STAND_IN_TOO_OLD,
    [SHIM_NOT_FOR_WSL] = KIND_LINUX_DRIVER_ON_WSL,
    [SHIM_OLDER_THAN_KERNEL] = KIND_DRIVER_MISMATCH,
    [SHIM_NEEDS_NEWER_SYSTEM] = KIND_WRONG_COPY,
    [SHIM_FAILED] = KIND_WRONG_COPY,
};

// Where the directories of one installation part ways.
static const char *const branches[] = {"-packages/nvidia/", "/math_libs/", "/comm_libs/", "/cuda/1",
                                       "/targets/",         "/extras/",    "/nvvm/"};

static enum problem_kind kind_of(const struct diagnosis *diagnosis)
{
    const struct failure *failure = diagnosis->failure;
    if (!failure->name.library)
        return failure->missing ? KIND_TOO_OLD : failure->search->file ? KIND_DAMAGED : KIND_MISSING;
    if (failure->need == NEED_SYMBOL)
        return KIND_UNLINKED;
    if (!failure->gets || is_empty_stand_in_only(failure))
        return diagnosis->fits                     ? KIND_OFF_PATH
               : comes_with_driver(&failure->name) ? KIND_NO_DRIVER
                                                   : KIND_MISSING;
    if (failure->gets->verdict == SHIM_LACKS_NAMES && diagnosis->fits)
        return KIND_SHADOWED;
    if (failure->gets->verdict == SHIM_FAILED && is_the_driver(&failure->name))
        return KIND_DRIVER_MISMATCH;
    return kind_of_verdict[failure->gets->verdict];
}

static const char *installation_of(struct shim_arena *arena, const struct shim_candidate *library)
{
    if (!library)
        return NULL;
    const char *directory = shim_directory_of(arena, tidy_path(arena, library->module.path));
    const char *with_slash = shim_path(arena, directory, "");
    for (size_t i = 0; i < COUNT(branches); i++) {
        const char *at = strstr(with_slash, branches[i]);
        if (at)
            return shim_copy_part(arena, with_slash,
                                  (size_t)(at - with_slash) + (*at == '/' ? 0 : strlen(branches[i]) - 1));
    }
    return shim_match("lib|lib64", shim_base_name(directory)) ? shim_directory_of(arena, directory)
                                                              : directory;
}

// Toolkit libraries share a cause if they lack the same thing in the same places, and one fix serves them.
static const char *key_of(struct shim_arena *arena, const struct diagnosis *diagnosis,
                          const struct related_diagnoses *related)
{
    const struct failure *failure = diagnosis->failure;
    bool stands_alone = !failure->name.library || comes_with_driver(&failure->name) ||
                        failure->need == NEED_SYMBOL ||
                        (is_fully_replaced(&failure->name) && !diagnosis->fits);
    const char *wrong = is_empty_stand_in_only(failure) ? NULL : installation_of(arena, failure->gets);
    bool is_cured = diagnosis->cure && (diagnosis->fits || stands_alone);
    return shim_format(arena, "%d %d %d %s\001%s\001%s", (int)related->kind, is_cured,
                       is_cured && diagnosis->obstacle, stands_alone ? failure->name.file : "",
                       related->installation ? related->installation : "", wrong ? wrong : "");
}

static void add_to(struct shim_arena *arena, struct related_diagnoses *related,
                   const struct diagnosis *diagnosis)
{
    bool is_new = true;
    FOR_EACH (const struct diagnosis, listed, related->libraries)
        is_new &= !shim_equal(listed->failure->name.file, diagnosis->failure->name.file);
    if (is_new)
        shim_push(arena, &related->libraries, diagnosis);
    const char *package = package_behind(arena, diagnosis->failure->load, diagnosis->failure->needer);
    if (package)
        shim_push_new(arena, &related->packages, package);
    if (diagnosis->failure->needer)
        shim_push_new(arena, &related->needers, shown(arena, diagnosis->failure->needer->real->path));
}

// Any program is presumed to open the driver. One that is known to need it makes the better example.
static bool is_presumed(const struct diagnosis *diagnosis)
{
    return is_the_driver(&diagnosis->failure->name) && !diagnosis->failure->prediction->uses_cuda;
}

struct related_lists group_diagnoses(const struct examination *examination)
{
    struct shim_arena *arena = examination->arena;
    struct related_lists causes = {0};
    struct map by_key = {0};
    FOR_EACH (const struct solution, solution, examination->solutions) {
        FOR_EACH (const struct diagnosis, diagnosis, solution->diagnoses) {
            if (!is_serious(diagnosis))
                continue;
            struct related_diagnoses fresh = {kind_of(diagnosis),
                                              examination->engine->workload->groups.items[solution_at],
                                              .installation = installation_of(arena, diagnosis->fits)};
            const char *key = key_of(arena, diagnosis, &fresh);
            struct related_diagnoses *related = map_get(&by_key, key);
            if (!related) {
                related = KEEP(arena, struct related_diagnoses, &fresh);
                map_add(arena, &by_key, key, related);
                shim_push(arena, &causes, related);
            }
            bool has_presumed = related->libraries.count && is_presumed(related->libraries.items[0]);
            if (has_presumed && !is_presumed(diagnosis))
                *related = fresh;
            if (!related->libraries.count || has_presumed || !is_presumed(diagnosis))
                add_to(arena, related, diagnosis);
        }
    }
    return causes;
}

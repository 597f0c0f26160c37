#include "report/causes.h"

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

static enum problem_kind kind_of(const struct problem *problem)
{
    const struct fault *fault = problem->fault;
    if (!fault->name.library)
        return fault->gap ? KIND_TOO_OLD : fault->lookup->file ? KIND_DAMAGED : KIND_MISSING;
    if (fault->need == NEED_SYMBOL)
        return KIND_UNLINKED;
    if (!fault->gets || is_hollow(fault))
        return problem->fits                     ? KIND_OFF_PATH
               : comes_with_driver(&fault->name) ? KIND_NO_DRIVER
                                                 : KIND_MISSING;
    if (fault->gets->verdict == SHIM_LACKS_NAMES && problem->fits)
        return KIND_SHADOWED;
    if (fault->gets->verdict == SHIM_FAILED && is_the_driver(&fault->name))
        return KIND_DRIVER_MISMATCH;
    return kind_of_verdict[fault->gets->verdict];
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
static const char *key_of(struct shim_arena *arena, const struct problem *problem, const struct cause *cause)
{
    const struct fault *fault = problem->fault;
    bool stands_alone = !fault->name.library || comes_with_driver(&fault->name) ||
                        fault->need == NEED_SYMBOL || (is_fully_replaced(&fault->name) && !problem->fits);
    const char *wrong = is_hollow(fault) ? NULL : installation_of(arena, fault->gets);
    bool is_cured = problem->cure && (problem->fits || stands_alone);
    return shim_format(arena, "%d %d %d %s\001%s\001%s", (int)cause->kind, is_cured,
                       is_cured && problem->obstacle, stands_alone ? fault->name.file : "",
                       cause->installation ? cause->installation : "", wrong ? wrong : "");
}

static void add_to(struct shim_arena *arena, struct cause *cause, const struct problem *problem)
{
    bool is_new = true;
    FOR_EACH (const struct problem, listed, cause->libraries)
        is_new &= !shim_equal(listed->fault->name.file, problem->fault->name.file);
    if (is_new)
        shim_push(arena, &cause->libraries, problem);
    const char *package = package_behind(arena, problem->fault->opening, problem->fault->needer);
    if (package)
        shim_push_new(arena, &cause->packages, package);
    if (problem->fault->needer)
        shim_push_new(arena, &cause->needers, shown(arena, problem->fault->needer->home->path));
}

// Any program is presumed to open the driver. One that is known to need it makes the better example.
static bool is_presumed(const struct problem *problem)
{
    return is_the_driver(&problem->fault->name) && !problem->fault->prediction->uses_cuda;
}

struct causes group_by_cause(const struct examination *examination)
{
    struct shim_arena *arena = examination->arena;
    struct causes causes = {0};
    struct map by_key = {0};
    FOR_EACH (const struct solution, solution, examination->solutions) {
        FOR_EACH (const struct problem, problem, solution->problems) {
            if (!is_serious(problem))
                continue;
            struct cause fresh = {kind_of(problem), examination->engine->workload->jobs.items[solution_at],
                                  .installation = installation_of(arena, problem->fits)};
            const char *key = key_of(arena, problem, &fresh);
            struct cause *cause = map_get(&by_key, key);
            if (!cause) {
                cause = KEEP(arena, struct cause, &fresh);
                map_add(arena, &by_key, key, cause);
                shim_push(arena, &causes, cause);
            }
            bool has_presumed = cause->libraries.count && is_presumed(cause->libraries.items[0]);
            if (has_presumed && !is_presumed(problem))
                *cause = fresh;
            if (!cause->libraries.count || has_presumed || !is_presumed(problem))
                add_to(arena, cause, problem);
        }
    }
    return causes;
}

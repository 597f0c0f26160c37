// Links that hold two copies of the CUDA runtime.
//
// A linker takes each name from the first library that has it, and cudart_static is one object with nearly
// all of them. So a second copy is harmless until a name is taken from it, and then every name is defined
// twice. That happens when only another toolkit's copy has the name; or when Microsoft's linker, which
// searches on from the library that it is in, meets a static library between cudart and cudart_static.
#include "report/builds/build.h"

#include "base/text.h"

#define SHARED "-lcudart|libcudart.so*|cudart.lib"
#define STATIC "-lcudart_static|libcudart_static.a|cudart_static.lib"
#define KEEP_ONE "in target_link_libraries(), keep only one of CUDA::cudart and CUDA::cudart_static"
#define NAME_NO_PATH                                                                                         \
    "in target_link_libraries(), write CUDA::cudart_static in place of a path to that library"

struct runtime {
    const char *word;
    size_t place;
    bool is_cmakes;
};
SHIM_LIST(runtimes, const struct runtime);

static bool is_path(const char *word)
{
    return strchr(word, '/') != NULL;
}

// For CUDA sources CMake adds cudadevrt and then a runtime, each by its bare name.
static bool is_added_by_cmake(const struct link_step *step, size_t at)
{
    return at && !is_path(step->words.items[at]) &&
           shim_match("-lcudadevrt|cudadevrt.lib", shim_base_name(step->words.items[at - 1]));
}

// In the order of the link, where CMake's own comes last.
static struct runtimes runtimes_like(struct shim_arena *arena, const struct link_step *step,
                                     const char *pattern)
{
    struct runtimes found = {0};
    FOR_EACH (const char, word, step->words)
        if (shim_match(pattern, shim_base_name(word)) && !shim_starts_with(word, "-L")) {
            struct runtime runtime = {word, word_at, is_added_by_cmake(step, word_at)};
            shim_push(arena, &found, KEEP(arena, struct runtime, &runtime));
        }
    return found;
}

// Of the toolkit that the file is from, or NULL. The compiler adds its own directory behind the link's.
static const char *version_of(const struct build *build, const struct link_step *step,
                              const struct runtime *runtime)
{
    struct shim_arena *arena = build->arena;
    if (is_path(runtime->word))
        return toolkit_version_of_library(arena, runtime->word);
    const char *file = shim_starts_with(runtime->word, "-l") ? "libcudart_static.a" : runtime->word;
    FOR_EACH (const char, word, step->words) {
        const char *path = shim_starts_with(word, "-L") ? shim_path(arena, word + strlen("-L"), file) : "";
        bool may_be_there = shim_os_is_absolute(path) ? shim_exists(arena, path) : is_path(path);
        const char *version = may_be_there ? toolkit_version_of_library(arena, path) : NULL;
        if (version)
            return version;
    }
    return runtime->is_cmakes ? build->toolkit.version : NULL;
}

static void add_runtime(const struct build *build, struct problem *problem, const char *label,
                        const struct runtime *runtime)
{
    add_evidence(build->arena, problem, label,
                 shim_format(build->arena, "%s%s", runtime->word,
                             runtime->is_cmakes ? ", added by CMake for the CUDA sources" : ""));
}

static struct problem *add_flaw_of_project(const struct build *build, struct flaws *flaws, struct flaw flaw,
                                           const char *advice)
{
    flaw.advice = advice;
    flaw.problem.fix = commented(build->arena, advice);
    return add_flaw(build, flaws, flaw);
}

static void add_rules_file(const struct build *build, struct problem *problem, const struct link_step *step)
{
    if (step->file)
        add_evidence(build->arena, problem, "in", step->file);
}

static bool judge_archives(const struct build *build, struct flaws *flaws, const struct link_step *step,
                           const struct runtimes *archives)
{
    struct shim_arena *arena = build->arena;
    const struct runtime *first = archives->items[0];
    const char *first_version = archives->count > 1 ? version_of(build, step, first) : NULL;
    FOR_EACH (const struct runtime, other, *archives) {
        const char *version =
            first_version && !shim_equal(other->word, first->word) ? version_of(build, step, other) : NULL;
        if (!releases_differ(first_version, version))
            continue;
        struct flaw flaw = {
            {KIND_TWO_RUNTIMES, "cudart",
             .headline = shim_format(arena, "%s links two cudart_static, of CUDA %s and of CUDA %s",
                                     step->target, first_version, version)},
            .topic = "archives"};
        struct problem *problem = stray_library(build)
                                      ? add_toolkit_flaw(build, flaws, flaw)
                                      : add_flaw_of_project(build, flaws, flaw, NAME_NO_PATH);
        add_rules_file(build, problem, step);
        add_runtime(build, problem, "static", first);
        add_runtime(build, problem, "static", other);
        add_evidence(arena, problem, "risk",
                     "a call that only the second has ends in LNK2005, or in \"multiple definition\"");
        return true;
    }
    return false;
}

// libtorch's files link cudart, beside the cudart_static that CMake adds or that they choose on Windows.
static bool is_libtorchs_way(const struct link_step *step, const struct runtime *shared,
                             const struct runtime *archive)
{
    bool links_libtorch = false;
    FOR_EACH (const char, word, step->words)
        links_libtorch |= shim_match("*c10_cuda*|*torch_cuda*", shim_base_name(word));
    return links_libtorch && (archive->place < shared->place || !shim_ends_with(shared->word, ".lib"));
}

// The options that leave one of them, or NULL.
static const char *curing_options(const struct build *build, const struct runtime *shared,
                                  const struct runtimes *archives)
{
    static const char by_cmake[] = "CMAKE_CUDA_RUNTIME_LIBRARY";
    static const char by_findcuda[] = "CUDA_USE_STATIC_CUDA_RUNTIME";
    if (shared->is_cmakes)
        return definition(build, by_cmake, "Static");
    const char *options =
        archives->items[archives->count - 1]->is_cmakes ? definition(build, by_cmake, "Shared") : "";
    if (archives->items[0]->is_cmakes)
        return options;
    if (matches_any_case(build->arena, "on|1|true|yes", cached(&build->cache, by_findcuda)))
        return shim_format(build->arena, "%s%s", definition(build, by_findcuda, "OFF"), options);
    return NULL;
}

static void judge_both_kinds(const struct build *build, struct flaws *flaws, const struct link_step *step,
                             const struct runtime *shared, const struct runtimes *archives)
{
    struct shim_arena *arena = build->arena;
    const struct runtime *archive = archives->items[0];
    if (is_libtorchs_way(step, shared, archive))
        return;
    const char *options = curing_options(build, shared, archives);
    struct flaw flaw = {
        {KIND_TWO_RUNTIMES, "cudart",
         .headline = shim_format(arena, "%s links both cudart and cudart_static", step->target)},
        // What CMake adds, it adds to every target, and one option cures them all.
        .topic = shared->is_cmakes || archive->is_cmakes ? options : step->target};
    struct problem *problem;
    if (options) {
        flaw.problem.fix = configure_again(build, options);
        flaw.problem.alternative = commented(arena, KEEP_ONE);
        flaw.advice = shim_format(arena, "configure with%s", options);
        problem = add_flaw(build, flaws, flaw);
    } else {
        problem = add_flaw_of_project(build, flaws, flaw, KEEP_ONE);
    }
    add_rules_file(build, problem, step);
    add_runtime(build, problem, "shared", shared);
    add_runtime(build, problem, "static", archive);
    add_evidence(arena, problem, "risk",
                 "the order of the link decides which is used, and Microsoft's linker may stop with LNK2005");
}

void judge_runtimes(const struct build *build, struct flaws *flaws)
{
    FOR_EACH (const struct link_step, step, build->rules.links) {
        struct runtimes shared = runtimes_like(build->arena, step, SHARED);
        struct runtimes archives = runtimes_like(build->arena, step, STATIC);
        if (archives.count && !judge_archives(build, flaws, step, &archives) && shared.count)
            judge_both_kinds(build, flaws, step, shared.items[0], &archives);
    }
}

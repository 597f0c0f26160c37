// GPU architectures that a build asks for and its compiler does not support.
#include "report/builds/build.h"

#include "base/text.h"
#include "engine/gpus/history.h"

#define OWN_SETTING "CMAKE_CUDA_ARCHITECTURES"
#define TORCH_SETTING "TORCH_CUDA_ARCH_LIST"

static const char *const settings[] = {TORCH_SETTING, OWN_SETTING, "CMAKE_CUDA_FLAGS", "CUDA_NVCC_FLAGS"};

// 0 if unknown.
static unsigned oldest_supported(const struct build *build)
{
    for (unsigned number = 0; number < ARCHITECTURE_LIMIT; number++)
        if (build->nvcc_supports.named[number])
            return number;
    // nvcc has not been asked: doctor runs nothing of its input.
    return build->toolkit.version ? oldest_architecture_for(shim_leading_number(build->toolkit.version)) : 0;
}

struct support {
    unsigned oldest;
    struct architectures kept;
    struct architectures refused;
    struct architectures dropped; // those of the refused that are too old
};

static struct support support_for(const struct build *build, const struct architectures *wanted)
{
    const struct architectures *listed = &build->nvcc_supports;
    struct support support = {.oldest = oldest_supported(build)};
    for (unsigned number = 0; number < ARCHITECTURE_LIMIT; number++) {
        if (!wanted->named[number])
            continue;
        bool is_supported = listed->any ? listed->named[number] : number >= support.oldest;
        add_architecture(is_supported ? &support.kept : &support.refused, number);
        if (number < support.oldest)
            add_architecture(&support.dropped, number);
    }
    return support;
}

static bool holds_flags(const char *key)
{
    return shim_ends_with(key, "FLAGS");
}

static struct architectures in_setting(const struct build *build, const char *key)
{
    struct architectures found = {0};
    if (holds_flags(key))
        add_architectures_in_flags(&found, cached(&build->cache, key));
    else
        add_architectures_in_list(build->arena, &found, cached(&build->cache, key));
    return found;
}

// As the setting `key` takes it.
static const char *spelt(struct shim_arena *arena, const char *key, unsigned number)
{
    return shim_equal(key, TORCH_SETTING)
               ? shim_format(arena, "%u.%u", number / PER_GENERATION, number % PER_GENERATION)
               : shim_format(arena, "%u", number);
}

static const char *joined(struct shim_arena *arena, const char *key,
                          const struct architectures *architectures, const char *separator)
{
    struct shim_strings names = {0};
    for (unsigned number = 0; number < ARCHITECTURE_LIMIT; number++)
        if (architectures->named[number])
            shim_push(arena, &names, spelt(arena, key, number));
    return shim_join(arena, &names, separator);
}

static const char *without_refused_flags(const struct build *build, const char *key)
{
    struct shim_arena *arena = build->arena;
    const char *separator = shim_equal(key, "CUDA_NVCC_FLAGS") ? ";" : " ";
    struct shim_strings kept = {0};
    struct shim_strings words = shim_split(arena, cached(&build->cache, key), "; ");
    FOR_EACH (const char, word, words) {
        struct architectures named = {0};
        add_architectures_in_flags(&named, word);
        if (!named.any || !support_for(build, &named).refused.any)
            shim_push(arena, &kept, word);
        else if (*word != '-' && kept.count)
            kept.count--; // the option whose value this was
    }
    return shim_join(arena, &kept, separator);
}

// What was asked for, less what is refused.
static const char *new_value(const struct build *build, const char *key, const struct support *support)
{
    if (holds_flags(key))
        return without_refused_flags(build, key);
    return support->kept.any ? joined(build->arena, key, &support->kept, ";")
                             : spelt(build->arena, key, support->oldest);
}

static const char *advice_on(struct shim_arena *arena, const char *key, unsigned oldest)
{
    return holds_flags(key) ? shim_format(arena, "take them out of the -gencode and -arch options in %s", key)
                            : shim_format(arena, "set %s to your GPU's architecture, as in -D%s=%s", key, key,
                                          spelt(arena, key, oldest));
}

static bool judge_request(const struct build *build, struct flaws *flaws, const char *key,
                          const struct architectures *wanted, const char *where)
{
    struct shim_arena *arena = build->arena;
    struct support support = support_for(build, wanted);
    if (!support.refused.any)
        return false;
    const char *headline = shim_format(arena, "this nvcc does not support compute_%s",
                                       joined(arena, OWN_SETTING, &support.refused, ", compute_"));
    struct problem *problem =
        add_flaw(build, flaws,
                 (struct flaw){
                     {KIND_DROPPED_ARCHITECTURE, .headline = headline,
                      .fix = configure_again(build, definition(build, key, new_value(build, key, &support)))},
                     .advice = advice_on(arena, key, support.oldest),
                     .topic = headline});
    add_evidence(arena, problem, "asks", where);
    add_evidence(arena, problem, "nvcc", describe_toolkit(arena, &build->toolkit));
    if (build->nvcc_supports.any)
        add_evidence(arena, problem, "supports", joined(arena, OWN_SETTING, &build->nvcc_supports, " "));
    if (support.dropped.any && build->toolkit.version)
        add_evidence(arena, problem, "cause",
                     shim_format(arena, "CUDA %s no longer compiles for compute_%s", build->toolkit.version,
                                 joined(arena, OWN_SETTING, &support.dropped, ", compute_")));
    if (support.dropped.any)
        add_evidence(arena, problem, "oldest",
                     shim_format(arena, "compute_%u; an older GPU needs an older toolkit", support.oldest));
    return true;
}

void judge_architectures(const struct build *build, struct flaws *flaws)
{
    const struct architectures *used = &build->rules.architectures;
    // A project may overrule the cache, so the generated rules have the last word.
    if (used->any && !support_for(build, used).refused.any)
        return;
    bool found = false;
    for (size_t i = 0; i < COUNT(settings); i++) {
        struct architectures wanted = in_setting(build, settings[i]);
        found |= judge_request(build, flaws, settings[i], &wanted, cache_entry(&build->cache, settings[i]));
    }
    if (!found && build->cache.libtorch)
        judge_request(build, flaws, TORCH_SETTING, used, "libtorch's own list");
    else if (!found)
        judge_request(build, flaws, OWN_SETTING, used,
                      "the generated rules; if CMakeLists.txt sets them, change it there");
}

// Builds for 32 bits, for which CUDA has no libraries.
#include "report/builds/build.h"

#include "base/text.h"

bool is_32_bit(const struct build *build)
{
    return build->cache.uses_cuda && build->cache.sign_of_32_bits;
}

struct way_to_64_bits way_to_64_bits(const struct build *build)
{
    if (build->cache.for_visual_studio)
        return (struct way_to_64_bits){"pass -A x64", " -A x64", NULL};
    if (build->cache.from_windows)
        return (struct way_to_64_bits){"use the x64 Native Tools prompt or another 64-bit compiler", "",
                                       "from the x64 Native Tools prompt"};
    return (struct way_to_64_bits){
        "take -m32 out of CMAKE_C_FLAGS and CMAKE_CXX_FLAGS, or choose a 64-bit compiler",
        " -DCMAKE_C_FLAGS=-m64 -DCMAKE_CXX_FLAGS=-m64", NULL};
}

void judge_word_size(const struct build *build, struct flaws *flaws)
{
    struct shim_arena *arena = build->arena;
    if (!is_32_bit(build))
        return;
    struct flaw flaw = {
        {KIND_32_BIT_BUILD,
         .headline =
             "this build is 32-bit, and CUDA's libraries are 64-bit, so they are not found or do not link",
         .fix = configure_anew(build, (struct new_folder){.suffix = "x64"})},
        .advice = shim_format(arena, "in a new build folder, %s", way_to_64_bits(build).advice)};
    struct problem *problem = add_flaw(build, flaws, flaw);
    add_evidence(arena, problem, "cache", build->cache.sign_of_32_bits);
    const char *unfound = unfound_library(build);
    if (unfound)
        add_evidence(arena, problem, "cache", cache_entry(&build->cache, unfound));
}

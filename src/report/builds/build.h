// The rules by which a CMake build is judged: for doctor, and for the warnings while CMake configures.
#ifndef REPORT_BUILD_H
#define REPORT_BUILD_H

#include "inputs/cmake_build.h"
#include "report/builds/toolkit.h"

struct examination;

struct flaw {
    struct problem problem; // its fix is a command, which takes a finished cache to get right
    const char *advice;     // the setting to change, in words
    const char *topic;      // one configuration warns once of each kind and topic; may be NULL
};
SHIM_LIST(flaws, struct flaw);

// By all of the rules below. A rule is silent where the build lacks its facts.
struct flaws flaws_of(const struct build *build);
// Returns the list's own copy, to add evidence to.
struct problem *add_flaw(const struct build *build, struct flaws *flaws, struct flaw flaw);
// The same for a flaw that the right toolkit cures. It is given its fix and its advice.
struct problem *add_toolkit_flaw(const struct build *build, struct flaws *flaws, struct flaw flaw);

void judge_word_size(const struct build *build, struct flaws *flaws);
void judge_mixed_toolkits(const struct build *build, struct flaws *flaws);
void judge_torch_toolkit(const struct build *build, struct flaws *flaws);
void judge_architectures(const struct build *build, struct flaws *flaws);
void judge_runtimes(const struct build *build, struct flaws *flaws);

// For doctor alone: inject.cmake supplies nvToolsExt and the driver, and CMake itself names the others.
void check_libraries_to_link(const struct examination *examination, const struct build *build);

// Each is the key of a library in the cache, or NULL: one that was not found; one of another toolkit than
// nvcc.
const char *unfound_library(const struct build *build);
const char *stray_library(const struct build *build);

struct way_to_64_bits {
    const char *advice;
    const char *options;
    const char *remark; // may be NULL
};
bool is_32_bit(const struct build *build);
struct way_to_64_bits way_to_64_bits(const struct build *build);

// On which the folder was made, and its commands are pasted.
const struct system *system_of_build(const struct build *build);
// " -DKEY=VALUE", to paste.
const char *definition(const struct build *build, const char *key, const char *value);
// " -T TOOLSET", to paste: the folder's own, with this after cuda=.
const char *toolset_option(const struct build *build, const char *cuda);

// CMake keeps a folder's generator and compilers for good. A new one is always for 64 bits.
struct new_folder {
    const char *suffix;  // of its name
    const char *toolkit; // the options that choose one, or NULL for the old folder's choice
    const char *remark;  // may be NULL
};

// Each is a command to paste. Options start with a space.
const char *configure_again(const struct build *build, const char *options);
const char *configure_anew(const struct build *build, struct new_folder folder);

#endif

// What the files that CMake generates tell: each link, and the GPU architectures. Touches no file.
#ifndef INPUTS_BUILD_RULES_H
#define INPUTS_BUILD_RULES_H

#include "base/list.h"

enum {
    ARCHITECTURE_LIMIT = 256,
    PER_GENERATION = 10
};

// 35 stands for compute_35.
struct architectures {
    bool named[ARCHITECTURE_LIMIT];
    bool any;
};

struct link_step {
    const char *target;
    const char *file;          // NULL if it is not written yet
    struct shim_strings words; // the -L options, and those that may name a library of CUDA's
};

SHIM_LIST(link_steps, const struct link_step);

struct build_rules {
    struct shim_arena *arena;
    struct link_steps links;
    struct architectures architectures;
};

void add_architecture(struct architectures *architectures, unsigned number);
// From compute_35 and sm_35, wherever they stand.
void add_architectures_in_flags(struct architectures *architectures, const char *flags);
// An item is such as 35, 90a-real, 3.5+PTX or Kepler.
void add_architectures_in_list(struct shim_arena *arena, struct architectures *architectures,
                               const char *list);

// Each takes the lines of one file.
void parse_ninja(struct build_rules *rules, const char *file, const struct shim_strings *lines);
void parse_vcxproj(struct build_rules *rules, const char *file, const struct shim_strings *lines);
// A link.txt, with its response files.
void parse_link_command(struct build_rules *rules, const char *file, const struct shim_strings *lines);
// A cache entry that lists libraries. The value may be NULL.
void parse_link_setting(struct build_rules *rules, const char *file, const char *key, const char *value);

#endif

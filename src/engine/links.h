// Links that have the loader find what resolve() has chosen, for processes that are not followed.
#ifndef ENGINE_LINKS_H
#define ENGINE_LINKS_H

#include "engine/diagnose.h"

// How the choice would be linked, if it were alone.
struct link link_for(const struct prediction *followed, const struct search *chosen);

struct linking {
    struct plan plan;
    struct predictions linked; // with the plan; the same as without where that changes nothing
};

// One set of links serves all the processes, and no link changes a file that works. `plain` has a prediction
// for each process, and `followed` one for each of those that are to be cured, which come first. The follower
// looks after the children of a process that it is in; otherwise the links are inherited.
struct linking plan_links(struct engine *engine, const struct predictions *plain,
                          const struct predictions *followed, const struct overlay *overlay,
                          bool is_inherited);

#endif

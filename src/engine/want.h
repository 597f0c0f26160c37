// For one name: who lacks it, and which file serves them best.
#ifndef ENGINE_WANT_H
#define ENGINE_WANT_H

#include "engine/diagnose.h"

// What one launch needs of the name.
struct demand {
    const struct launch *launch;
    const struct fault *fault; // the first that was met
    struct shim_request request;
    struct shim_texts relatives; // each file that it has had to be of one release with
    enum placement to_beat;
    const char *preferred; // a file that goes ahead of the finder's choice; may be NULL
    bool has_nothing;      // it loads no copy at all
    bool takes_stand_in;
    bool is_searched;
    struct shim_candidates candidates; // that its own search met
    const struct shim_candidate *fits; // a real copy that would do, linked or not
};
SHIM_LIST(demands, struct demand);

struct want {
    struct shim_name name; // its `library` may be NULL
    struct demands demands;
    struct shim_candidates in_use; // the copies that other code loads without us
    bool for_symbols, is_asked_for;
    bool is_stale;
    struct link link; // its `target` is NULL if nothing serves
};
SHIM_LIST(wants, struct want);

// Links that did harm. One that is banned is so at every placement further ahead too.
struct bans {
    struct links links;
};

bool is_banned(struct engine *engine, const struct bans *bans, const struct link *link);
// Sets the want's link.
void choose(struct engine *engine, struct want *want, const struct bans *bans, const struct overlay *overlay);

#endif

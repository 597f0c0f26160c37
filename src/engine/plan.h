// What can be changed to cure a program: names supplied through its environment, and files beside it.
#ifndef ENGINE_PLAN_H
#define ENGINE_PLAN_H

#include "base/list.h"
#include "base/map.h"

// How far ahead a link must stand to win.
enum placement {
    PLACE_LAST,
    PLACE_FIRST,
    PLACE_PRELOAD
};

struct link {
    const char *name;
    const char *target;
    enum placement placement;
    const char *origin;
    const struct link *main_library; // whose family it belongs to; NULL if it is wanted for itself
    bool to_stand_in;
    bool is_for_start; // it is an empty stand-in for a program's start, which its children must not get
    bool is_required;  // and without it the program would not start
    bool is_optional;  // nothing depends on it; something may open it
    bool is_asked_for; // by CUDASHIM_PATH, the one thing that moves a program off a library that works
};
SHIM_LIST(links, const struct link);

struct plan {
    struct links links; // one for each name
};

// NULL if there is none.
const struct link *link_named(const struct plan *plan, const char *name);
// LD_PRELOAD cannot hold every path; such a file is preloaded by a bare name, from the link directory.
bool preloads_by_path(const struct link *link);

// Files as they would be. Each layer goes over those below it, and all over the disk.
struct overlay {
    const struct overlay *below;
    struct map files;    // by tidy path
    struct map names;    // their last components, which spare most paths the tidying
    struct links spares; // files that the finder would not find, for names that nothing else serves
};

struct overlaid_file {
    const char *path;
    const char *source; // whose content it has; NULL if it is taken away
};

void overlay_file(struct shim_arena *arena, struct overlay *overlay, const char *path, const char *source);
// NULL if the disk tells. The overlay may be NULL.
const struct overlaid_file *overlaid(struct shim_arena *arena, const struct overlay *overlay,
                                     const char *path);
void add_spare(struct shim_arena *arena, struct overlay *overlay, const char *name, const char *path);
struct shim_strings spares_for(struct shim_arena *arena, const struct overlay *overlay, const char *name);

#endif

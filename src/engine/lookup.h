// The steps of a prediction, for its own files.
#ifndef ENGINE_LOOKUP_H
#define ENGINE_LOOKUP_H

#include "engine/prediction.h"

// Where a plan's links are taken to lie, and the path by which one is preloaded.
const char *link_directory(enum placement placement);
const char *preload_path(struct shim_arena *arena, const struct link *link);

// The answers that resolve() gets about the predicted process.
struct view view_of(struct engine *engine, struct shim_process process);
struct lookup lookup_for(const struct prediction *prediction, const char *name, struct loaded *needer,
                         const struct search_end *end);

// Adds to the opening what one call of the loader brings, and decides whether all of it loads. `need` is that
// of the name.
void load(struct prediction *prediction, struct opening *opening, struct load_request request,
          enum need need);

void find_gaps(struct prediction *prediction, struct opening *opening);
// Adds a gap, and returns false, if the provider lacks what the importer ties to it. The provider may be
// NULL.
bool check_tied_imports(struct engine *engine, struct opening *opening, struct loaded *importer,
                        struct loaded *provider);

// A module of the view is the first member of its object.
static inline struct loaded *object_of(const struct shim_module *module)
{
    return (struct loaded *)module;
}

#endif

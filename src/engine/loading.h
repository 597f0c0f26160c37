// The steps of a prediction, for its own files.
#ifndef ENGINE_LOADING_H
#define ENGINE_LOADING_H

#include "engine/prediction.h"

// Where a plan's links are taken to lie, and the path by which one is preloaded.
const char *link_directory(enum placement placement);
const char *preload_path(struct shim_arena *arena, const struct link *link);

// The answers that resolve() gets about the predicted process.
struct view view_of(struct engine *engine, struct shim_process process);
struct search search_ending_at(const struct prediction *prediction, const char *name, struct loaded *needer,
                               const struct search_end *end);

// Adds to the load what one call of the loader brings, and decides whether all of it loads. `need` is that
// of the name.
void predict_load(struct prediction *prediction, struct load *load, struct load_request request,
                  enum need need);

void find_missing_symbols(struct prediction *prediction, struct load *load);
// Notes the missing symbols, and returns false, if the provider lacks what the importer ties to it. The
// provider may be NULL.
bool check_tied_imports(struct engine *engine, struct load *load, struct loaded *importer,
                        struct loaded *provider);

// A module of the view is the first member of its object.
static inline struct loaded *object_of(const struct shim_module *module)
{
    return (struct loaded *)module;
}

#endif

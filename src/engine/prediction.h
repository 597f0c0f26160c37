// The loader's work, done on paper: what one process will load, and how it comes to each file.
#ifndef ENGINE_PREDICTION_H
#define ENGINE_PREDICTION_H

#include "engine/engine.h"
#include "engine/plan.h"

enum need {
    NEED_DEPENDENCY, // DT_NEEDED
    NEED_BY_NAME,    // dlopen
    NEED_SYMBOL,     // called, and not linked
};

// One search by the loader.
struct search {
    const char *name;
    struct loaded *needer; // may be NULL
    enum need need;
    const char *file;   // whose content the search ended on, loadable or not; NULL if it found nothing
    const char *path;   // under which the loader met that
    const char *origin; // how it came there, for people to read
    enum shim_route route;
    bool moves;             // it was found from an $ORIGIN, or beside the program
    enum placement to_beat; // where a link must stand to be taken instead
    const struct link *link;
    // In a followed process, resolve()'s decision on the name; may be NULL. If that is a file, `without` is
    // the loader's own search.
    const struct choice *choice;
    const struct search *without;
    bool is_overlaid;
    bool is_delayed;       // an import that is loaded at its first call, in the program's own order
    bool is_current;       // it was found from the current directory
    bool is_presumed;      // the loader finds nothing, and the file is one that comes with the code
    bool depends_on_order; // the loader finds nothing, and another module of the package has loaded it
    struct loaded *result; // NULL if the search fails
    const struct load *load;
};
SHIM_LIST(searches, struct search);

SHIM_LIST(loaded_objects, struct loaded);

// A file in the process.
struct loaded {
    struct shim_module module; // as the loader sees it: through a link, its $ORIGIN is the link's directory
    const struct shim_module *real; // where it is installed
    struct reading *reading;
    struct shim_name name;       // its `library` is NULL unless this is NVIDIA's, or a stand-in
    const struct search *search; // that brought it in
    const struct load *load;
    struct loaded_objects dependencies; // one for each name that it needs; NULL where that is not loaded
    bool is_drivers;                    // it comes with the driver, or was brought in by what does
    bool is_wrong;                      // set by diagnose(), as is the next
    const struct loaded *nearest_wrong; // of itself and those that brought it in; may be NULL
    const struct link *nearest_link;    // by which it, or one that brought it in, was reached; may be NULL
    unsigned long mark;                 // for a traversal; see new_mark()
};

// Symbols that nothing in the importer's scope defines, or a symbol version that a library lacks.
struct missing_symbols {
    struct loaded *importer;
    struct loaded *provider;            // the library that should have had them; NULL if none is linked
    const struct shim_library *library; // NULL for a version
    struct shim_strings symbols;
};
SHIM_LIST(missing_lists, const struct missing_symbols);

enum load_role {
    ROLE_START,   // the program and its preloads
    ROLE_MODULE,  // by path, and a failure is fatal
    ROLE_PLUG_IN, // by path, and the host can do without it
    ROLE_BY_NAME, // of a name that the code may ask for
    ROLE_PART,    // of a member of the opener's family
};

// One call of the loader, which loads all of a tree of files or none.
struct load {
    enum load_role kind;
    const char *key; // the same in each prediction of the process
    const char *package;
    struct loaded_objects roots;
    struct loaded_objects objects; // those that it adds
    struct searches searches;
    struct missing_lists all_missing;
    const struct shim_module *expected; // for a part: the file that was installed with the opener, if any
    bool may_fail;                      // the process can do without it
    enum necessity necessity;
    bool is_from_text; // a guess from a name in a file that calls dlopen
    bool is_observed;  // it has been seen to happen, or is delayed
    bool is_delayed;   // an import table names it, for the first call; code may check first, or never call
    struct seen_result seen;
    bool is_global;
    bool succeeds;
    bool stays; // later loads find its files loaded
};
SHIM_LIST(loads, struct load);

// What is in force besides the engine's settings. Each may be NULL.
struct conditions {
    const struct plan *plan;
    const struct overlay *overlay;
    // These names are found only where they would be on another machine, to which this folder was copied.
    const struct map *shipped_names;
    const char *shipped_folder;
    bool is_followed; // so each load gets what resolve() chooses
};

SHIM_LIST(failures, struct failure);

struct prediction {
    struct view view; // its process has our links on the path
    struct engine *engine;
    const struct process *process;
    struct conditions conditions;
    struct shim_process real;    // the process without our links
    struct loaded *program;      // may be NULL
    struct loads loads;          // the first is the start
    struct map by_name, by_file; // objects
    struct map by_key;           // loads
    struct map searched;         // each name that was looked for
    bool uses_cuda;
    struct searches chosen;   // those with a `without`
    struct failures failures; // set by diagnose()

    size_t object_count;
    size_t memory_before, places_tried;
    bool has_overlaid_object;
    unsigned long marks;
};
SHIM_LIST(predictions, struct prediction);

struct prediction *predict(struct engine *engine, const struct process *process,
                           struct conditions conditions);

// Where the loader would end up for a name that is not loaded. `needer` may be NULL.
struct search search_for_name(struct prediction *prediction, struct loaded *needer, const char *name);
// The same for a needer that is where it was installed, with no links at all.
struct search search_without_links(struct prediction *prediction, struct loaded *needer, const char *name);
// The object that answers to the name without a search, or NULL.
struct loaded *loaded_as(const struct prediction *prediction, const char *name);

// What the objects of the process ask of a library, for the finder. `opener` may be NULL.
struct shim_request request_in(const struct prediction *prediction, const struct loaded *opener,
                               const struct shim_name *name);

// Neither the system's, nor our own command, nor NVIDIA's or a part of what is.
bool is_programs_own(const struct prediction *prediction, const struct loaded *object);

// Whether nobody takes the load's failure for an answer, so that it may get an empty stand-in.
static inline bool is_for_command(const struct process *process, const struct load *load)
{
    return (process->is_linked && !load->may_fail) || (load->kind == ROLE_START && !process->is_child);
}

// The next object that is wrong among those that brought this one in, or NULL.
static inline const struct loaded *wrong_copy_above(const struct loaded *object)
{
    return object->search->needer ? object->search->needer->nearest_wrong : NULL;
}

// The link that has led to the search, directly or through what it brought in; or NULL.
static inline const struct link *link_behind(const struct search *search)
{
    return !search ? NULL : search->link || !search->needer ? search->link : search->needer->nearest_link;
}

// A value that no object's `mark` has yet.
static inline unsigned long new_mark(struct prediction *prediction)
{
    return ++prediction->marks;
}

// The roots and all that they depend on. Leaves them marked with `prediction->marks`.
struct loaded_objects closure_of(struct shim_arena *arena, struct prediction *prediction,
                                 const struct loaded_objects *roots);

#endif

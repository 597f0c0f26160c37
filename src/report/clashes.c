// A process gets one copy of a library. So where two packages each bring their own, the one that is imported
// second gets the other's. No file tells whether both are imported, so that is a doubt.
#include "report/advice.h"

#include "base/text.h"
#include "engine/family.h"
#include "finder/cuda_version.h"

struct copy {
    const struct prediction *prediction;
    const struct loaded *library;
};
SHIM_LIST(copies, const struct copy);

// What would go wrong for the first if it got the other's copy, or NULL.
static const char *trouble_with(struct engine *engine, const struct copy *own, const struct copy *other)
{
    const struct loaded *library = own->library;
    struct shim_request request = request_in(own->prediction, NULL, &library->name);
    FOR_EACH (const char, symbol, request.symbols)
        if (shim_listed_in_order(exports_of(engine, library->reading), symbol) &&
            !shim_listed_in_order(exports_of(engine, other->library->reading), symbol))
            return shim_format(engine->arena, "lacks %s", symbol);
    // The rest of its family may then come from either.
    return family_of(engine, &library->name, library->search->file)->members.count &&
                   !shim_is_same_build(&library->module.object, &other->library->module.object)
               ? "is of another release"
               : NULL;
}

static void compare(const struct examination *examination, const struct process_group *group,
                    const struct copy *own, const struct copy *other)
{
    struct shim_arena *arena = examination->arena;
    const char *first = other->library->load->package;
    const char *second = own->library->load->package;
    const char *trouble = own->library->reading == other->library->reading || shim_equal(first, second)
                              ? NULL
                              : trouble_with(examination->engine, own, other);
    if (trouble)
        add_doubt(examination->report,
                  shim_format(
                      arena,
                      "%s and %s bring different copies of %s. If %s is imported first, %s gets one that %s",
                      first, second, own->library->name.file, first, second, trouble),
                  watch_command_for(examination, group));
}

void check_clashes(const struct examination *examination)
{
    FOR_EACH (const struct solution, solution, examination->solutions) {
        struct copies copies = {0};
        FOR_EACH (const struct prediction, prediction, solution->before)
            FOR_EACH (const struct load, load, prediction->loads)
                FOR_EACH (const struct loaded, object, load->objects)
                    if (load->package && load->succeeds && object->name.library && !object->is_drivers)
                        shim_push(
                            examination->arena, &copies,
                            KEEP(examination->arena, struct copy, &((struct copy){prediction, object})));
        FOR_EACH (const struct copy, own, copies)
            FOR_EACH (const struct copy, other, copies)
                if (shim_equal(own->library->name.file, other->library->name.file))
                    compare(examination, examination->engine->workload->groups.items[solution_at], own,
                            other);
    }
}

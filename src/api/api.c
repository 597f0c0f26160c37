#ifdef _WIN32
#define CUDASHIM_API __declspec(dllexport)
#else
#define CUDASHIM_API __attribute__((visibility("default")))
#endif
#include "cudashim.h"

#include "base/text.h"
#include "finder/load.h"
#include "os/linking.h"

#include <stdio.h>

#ifdef _MSC_VER
#include <intrin.h>
#define CALLER() _ReturnAddress()
static __declspec(thread) char last_error[1024];
#else
#define CALLER() __builtin_return_address(0)
static _Thread_local char last_error[1024];
#endif

// The files that the name may mean in this process: one that is loaded or needed, if any is.
static struct shim_strings files_meant(struct shim_arena *arena, const char *text)
{
    struct shim_process process;
    struct shim_strings all = shim_file_names_for(arena, SHIM_HOST_PLATFORM, text);
    if (all.count < 2)
        return all;
    shim_this_process(arena, &process);
    struct shim_strings present = {0};
    struct shim_strings suitable = {0};
    struct shim_name name;
    FOR_EACH (const char, file, all) {
        if (!shim_name_parse(arena, file, &name))
            continue;
        const struct shim_module *loaded = shim_loaded_as(&process, file);
        if (shim_needers_of(arena, &process, &name).count || (loaded && !loaded->object.is_stand_in))
            shim_push(arena, &present, file);
        if (shim_suits_modules(arena, &process.modules, &name))
            shim_push(arena, &suitable, file);
    }
    return present.count ? present : suitable.count ? suitable : all;
}

// Sets the thread's error, whatever the outcome.
static struct shim_loaded look(struct shim_arena *arena, const char *text, const void *caller, bool load)
{
    struct shim_machine machine = {.arena = arena};
    struct shim_loaded result = {0};
    struct shim_strings errors = {0};
    struct shim_strings files = files_meant(arena, text ? text : "");
    FOR_EACH (const char, file, files) {
        struct shim_process process;
        struct shim_request request;
        if (!shim_request_in_process(arena, file, caller, &process, &request))
            continue;
        if (load)
            result = shim_load(&machine, &request, SHIM_FIT);
        else
            result.outcome = shim_search(&machine, &request, NULL, NULL);
        if (result.outcome.chosen)
            break;
        shim_push(arena, &errors, shim_explain_failure(arena, &request, &result.outcome));
    }
    const char *error =
        files.count
            ? shim_format(arena, "%s; run `cudashim doctor` for the cure", shim_join(arena, &errors, "; "))
            : shim_format(arena,
                          "'%s' is not a library of NVIDIA's that cudashim knows; give a name such "
                          "as cuda or libcublas.so.12",
                          text ? text : "(null)");
    if (arena->failed && !result.handle) {
        error = "out of memory or file descriptors";
        result.outcome.chosen = NULL;
    }
    (void)snprintf(last_error, sizeof last_error, "%s", result.outcome.chosen ? "" : error);
    return result;
}

size_t cudashim_find(const char *name, char *path, size_t size)
{
    struct shim_arena arena = {0};
    struct shim_thread_state state = shim_os_enter();
    const struct shim_candidate *chosen = look(&arena, name, CALLER(), false).outcome.chosen;
    const char *found = chosen ? shim_os_native_path(&arena, chosen->module.path) : "";
    size_t length = strlen(found);
    if (path && size)
        (void)snprintf(path, size, "%s", length < size ? found : "");
    shim_arena_release(&arena);
    shim_os_leave(state);
    return length;
}

void *cudashim_open(const char *name)
{
    struct shim_arena arena = {0};
    struct shim_thread_state state = shim_os_enter();
    void *handle = look(&arena, name, CALLER(), true).handle;
    shim_arena_release(&arena);
    shim_os_leave(state);
    return handle;
}

const char *cudashim_error(void)
{
    return last_error;
}

const char *cudashim_version(void)
{
    return SHIM_VERSION;
}

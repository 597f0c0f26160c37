#include "follower/record.h"

#include "base/text.h"
#include "follower/follower.h"
#include "resolve/recording.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#define FIELDS(array) (&(struct shim_strings){.items = (array), .count = COUNT(array)})

static struct shim_recording *recording;

// The path is that of a descriptor of the command's. Once that has ended, it may lead to another's file.
static bool is_in_reach(void)
{
    static const char expected[] = "/memfd:" SHIM_RECORDING_NAME;
    char target[sizeof expected] = "";
    return readlink(follower()->recording, target, sizeof target - 1) > 0 && shim_equal(target, expected);
}

static void map_recording(void)
{
    int file = is_in_reach() ? open(follower()->recording, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    void *memory = mmap(NULL, sizeof *recording, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    recording = memory == MAP_FAILED ? NULL : memory;
    close(file);
}

// The letter comes last, so a record that is lost or half written has none.
static void append(struct shim_arena *arena, enum shim_record kind, const struct shim_strings *fields)
{
    const char *count = shim_format(arena, "%zu", fields->count);
    size_t size = sizeof "S" + strlen(count) + 1;
    FOR_EACH (const char, field, *fields)
        size += strlen(field) + 1;
    uint64_t at = __atomic_fetch_add(&recording->used, size, __ATOMIC_RELAXED);
    if (arena->failed || at + size > sizeof recording->records)
        return;
    char *end = stpcpy(recording->records + at + sizeof "S", count) + 1;
    FOR_EACH (const char, field, *fields)
        end = stpcpy(end, field) + 1;
    __atomic_store_n(recording->records + at, (char)kind, __ATOMIC_RELEASE);
}

static void append_start(struct shim_arena *arena, enum shim_record kind, const char *first,
                         const char *program, const struct shim_strings *envp)
{
    struct shim_strings fields = {0};
    shim_push(arena, &fields, first);
    shim_push(arena, &fields, program);
    shim_push(arena, &fields, shim_os_real_path(arena, "."));
    FOR_EACH (const char, variable, *envp)
        if (shim_guides_search(variable))
            shim_push(arena, &fields, variable);
    append(arena, kind, &fields);
}

static const char *own_number(struct shim_arena *arena)
{
    return shim_format(arena, "%d", follower()->number);
}

void record_process(void)
{
    if (follower()->recording)
        map_recording();
    if (!recording)
        return;
    struct shim_arena arena = {0};
    struct shim_strings envp = strings_of(&arena, environ);
    append_start(&arena, SHIM_RECORD_PROCESS, own_number(&arena), program_as_started(&arena), &envp);
    shim_arena_release(&arena);
}

void record_exit(int status)
{
    if (!recording)
        return;
    _Alignas(16) char memory[1024];
    struct shim_arena arena = {.free = memory, .room = sizeof memory, .fixed = true};
    const char *fields[] = {own_number(&arena), shim_format(&arena, "%d", status)};
    append(&arena, SHIM_RECORD_EXIT, FIELDS(fields));
}

void record_start(struct shim_arena *arena, const struct shim_look *look, bool is_child,
                  const struct shim_strings *envp)
{
    if (!recording)
        return;
    bool is_unseen = look->hides_children || !is_in_reach();
    append_start(arena, SHIM_RECORD_START,
                 shim_format(arena, "%s%s", is_child ? "c" : "", is_unseen ? "u" : ""),
                 shim_os_real_path(arena, look->program), envp);
}

static const char *absolute(struct shim_arena *arena, const char *path)
{
    return !path ? "" : shim_os_is_absolute(path) ? path : shim_os_real_path(arena, path);
}

const char *record_load(struct shim_arena *arena, const char *name, const char *caller, const char *file,
                        bool is_global)
{
    static atomic_uint calls;
    const char *call = shim_format(arena, "%d.%u", getpid(), calls++);
    const char *fields[] = {own_number(arena),   call, name, absolute(arena, caller), absolute(arena, file),
                            is_global ? "g" : ""};
    if (recording)
        append(arena, SHIM_RECORD_LOAD, FIELDS(fields));
    return call;
}

void record_result(struct shim_arena *arena, const char *call, const char *file, const char *reason)
{
    const char *fields[] = {call, absolute(arena, file), reason ? reason : ""};
    if (recording)
        append(arena, SHIM_RECORD_RESULT, FIELDS(fields));
}

#include "inputs/observation.h"

#include "inputs/python.h"
#include "os/paths.h"
#include "resolve/following.h"
#include "resolve/recording.h"

enum {
    LOAD_FIELDS = 6,
    RESULT_FIELDS = 3,
    START_FIELDS = 3 // ahead of the variables
};

struct reader {
    struct shim_arena *arena;
    const char *at, *end;
    struct seen_processes processes;
    struct map by_number, calls, reported;
    bool has_failed;
};

// NULL at the end, or if the text is cut short.
static const char *next_text(struct reader *reader)
{
    const char *text = reader->at;
    if (text >= reader->end || text + strlen(text) >= reader->end)
        return NULL;
    reader->at += strlen(text) + 1;
    return text;
}

static struct seen_process *add_seen(struct reader *reader, const struct shim_strings *fields)
{
    struct seen_process *process = NEW(reader->arena, struct seen_process);
    *process = (struct seen_process){fields->items[1], .directory = fields->items[2],
                                     .has_failed = reader->has_failed};
    for (size_t i = START_FIELDS; i < fields->count; i++)
        if (strchr(fields->items[i], '='))
            shim_push(reader->arena, &process->envp, fields->items[i]);
    shim_push(reader->arena, &reader->processes, process);
    return process;
}

static void add_load(struct reader *reader, struct seen_process *process, const char *const *fields)
{
    struct seen_load *load = NEW(reader->arena, struct seen_load);
    *load = (struct seen_load){fields[2], fields[3], fields[4], .is_global = *fields[5] != 0};
    map_set(reader->arena, &reader->calls, fields[1], load);
    shim_push(reader->arena, &process->loads, load);
}

static void add_result(struct seen_load *load, const char *file, const char *reason)
{
    load->result = (struct seen_result){!*reason, *reason ? reason : NULL};
    load->file = *file ? file : load->file;
}

static bool read_record(struct reader *reader)
{
    const char *kind = next_text(reader);
    const char *count = next_text(reader);
    struct shim_strings fields = {0};
    for (unsigned left = count ? shim_leading_number(count) : 0; left; left--) {
        const char *field = next_text(reader);
        if (!field)
            return false;
        shim_push(reader->arena, &fields, field);
    }
    if (fields.count < 2)
        return false;
    if (*kind == SHIM_RECORD_START && fields.count >= START_FIELDS) {
        struct seen_process *started = add_seen(reader, &fields);
        started->is_unfollowed = strchr(fields.items[0], 'u') != NULL;
        started->is_child = strchr(fields.items[0], 'c') != NULL;
        started->is_silent = true;
        return true;
    }
    if (*kind == SHIM_RECORD_PROCESS && fields.count >= START_FIELDS) {
        struct seen_process *running = add_seen(reader, &fields);
        running->has_loaded = true;
        map_set(reader->arena, &reader->by_number, fields.items[0], running);
        map_add(reader->arena, &reader->reported, shim_os_real_path(reader->arena, fields.items[1]), reader);
        return true;
    }
    struct seen_process *process = map_get(&reader->by_number, fields.items[0]);
    struct seen_load *call = map_get(&reader->calls, fields.items[0]);
    if (*kind == SHIM_RECORD_EXIT && process)
        process->has_failed = !shim_equal(fields.items[1], "0");
    else if (*kind == SHIM_RECORD_LOAD && process && fields.count == LOAD_FIELDS)
        add_load(reader, process, fields.items);
    else if (*kind == SHIM_RECORD_RESULT && call && fields.count == RESULT_FIELDS)
        add_result(call, fields.items[1], fields.items[2]);
    else
        return false;
    return true;
}

bool has_reported(struct shim_arena *arena, const struct observation *observation, const char *program)
{
    return map_get(&observation->reported, shim_os_real_path(arena, program)) != NULL;
}

// Its working directory if its search path depends on that, or else "".
static const char *directory_that_counts(struct shim_arena *arena, const struct seen_process *process)
{
    struct shim_strings directories =
        shim_split(arena, shim_value_among(&process->envp, "LD_LIBRARY_PATH"), ":;");
    FOR_EACH (const char, directory, directories)
        if (!shim_os_is_absolute(directory))
            return process->directory;
    return "";
}

const char *settings_of(struct shim_arena *arena, const struct seen_process *process)
{
    struct shim_strings settings = {0};
    FOR_EACH (const char, variable, process->envp)
        if (shim_guides_search(variable))
            shim_push(arena, &settings, variable);
    shim_put_in_order(&settings);
    shim_push(arena, &settings, directory_that_counts(arena, process));
    return shim_join(arena, &settings, "\001");
}

static const char *key_of(struct shim_arena *arena, const struct seen_process *process)
{
    struct shim_strings parts = {0};
    shim_push(arena, &parts, process->program);
    shim_push(arena, &parts, shim_format(arena, "%d%d", process->has_failed, process->is_unfollowed));
    shim_push(arena, &parts, settings_of(arena, process));
    FOR_EACH (const struct seen_load, load, process->loads)
        shim_push(arena, &parts,
                  shim_format(arena, "%s\001%s%d", load->name, load->file, load->result.has_loaded));
    return shim_join(arena, &parts, "\001");
}

struct observation read_observation(struct shim_arena *arena, const char *records, size_t size,
                                    const char *failure)
{
    struct reader reader = {arena, records, records + size, .has_failed = failure != NULL};
    struct observation observation = {.failure = failure};
    while (reader.at < reader.end && !observation.is_cut_short)
        observation.is_cut_short = !read_record(&reader);
    struct map met = {0};
    observation.reported = reader.reported;
    FOR_EACH (struct seen_process, process, reader.processes) {
        const char *key = key_of(arena, process);
        if (!map_add(arena, &met, key, process)) {
            ((struct seen_process *)map_get(&met, key))->has_loaded |= process->has_loaded;
            continue;
        }
        process->is_silent = process->is_silent && !has_reported(arena, &observation, process->program);
        shim_push(arena, &observation.processes, process);
    }
    return observation;
}

// The load that a process which failed did not get past, or NULL. Python opens modules of its own to
// report an error.
static const struct seen_load *fatal_load(const struct seen_process *process)
{
    for (size_t i = process->has_failed ? process->loads.count : 0; i > 0; i--)
        if (!strstr(process->loads.items[i - 1]->name, "/lib-dynload/"))
            return process->loads.items[i - 1];
    return NULL;
}

static bool has_loaded(const struct seen_load *load)
{
    return *load->file && !load->result.failure;
}

static bool has_found_another_version(struct shim_arena *arena, const struct seen_process *process,
                                      const struct shim_name *name)
{
    struct shim_name other;
    FOR_EACH (const struct seen_load, load, process->loads)
        if (has_loaded(load) && shim_name_parse(arena, shim_base_name(load->name), &other) &&
            shim_equal(other.stem, name->stem))
            return true;
    return false;
}

// Whether one of NVIDIA's libraries asks for a part that it cannot do without.
static bool is_part(struct shim_arena *arena, const struct seen_load *load, const struct shim_name *name)
{
    struct shim_name caller;
    if (!shim_name_parse(arena, shim_base_name(load->caller), &caller))
        return false;
    struct shim_strings parts = shim_split(arena, caller.library->parts, " ");
    return shim_listed(&parts, name->stem);
}

// cuDNN asks for each part by its full version, by ever shorter ones, and by none. The SONAME is among them.
static const struct seen_load *by_soname(struct shim_arena *arena, const struct seen_load *load,
                                         const struct shim_name *name)
{
    const char *major = shim_format(arena, "%u", shim_leading_number(name->version));
    if (!is_part(arena, load, name) || (*name->version && !shim_is_catalogued(name->library, major)))
        return load;
    struct seen_load renamed = *load;
    renamed.name = shim_file_name(arena, SHIM_HOST_PLATFORM, name->stem, major);
    return *name->version ? KEEP(arena, struct seen_load, &renamed) : NULL;
}

static bool asks_for_itself(struct shim_arena *arena, const struct seen_load *load,
                            const struct shim_name *name)
{
    struct shim_name caller;
    return shim_name_parse(arena, shim_base_name(load->caller), &caller) &&
           shim_equal(caller.stem, name->stem);
}

struct seen_loads names_needed_by(struct shim_arena *arena, const struct seen_process *process)
{
    struct seen_loads needed = {0};
    struct shim_name name;
    FOR_EACH (const struct seen_load, load, process->loads) {
        bool counts = shim_name_parse(arena, load->name, &name) && !asks_for_itself(arena, load, &name) &&
                      (has_loaded(load) || load == fatal_load(process) ||
                       !has_found_another_version(arena, process, &name));
        const struct seen_load *named = counts ? by_soname(arena, load, &name) : NULL;
        if (named)
            shim_push(arena, &needed, named);
    }
    return needed;
}

const char *opener_of(const struct seen_load *load)
{
    return *load->caller && !shim_match("_ctypes.*|libpython*|python*", shim_base_name(load->caller))
               ? load->caller
               : NULL;
}

static bool is_python_module(const char *path)
{
    return shim_match("*.cpython-*.so|*.abi3.so|*.pypy*.so", shim_base_name(path));
}

// Of the tries at one file, the first that loaded it counts, or else the last.
static void add_files(struct shim_arena *arena, struct process *described, const struct seen_process *process,
                      const struct seen_load *fatal)
{
    struct map deciding = {0};
    FOR_EACH (const struct seen_load, load, process->loads) {
        const struct seen_load *earlier = map_get(&deciding, load->file);
        if (!earlier || !has_loaded(earlier))
            map_set(arena, &deciding, load->file, load);
    }
    FOR_EACH (const struct seen_load, load, process->loads) {
        // NVIDIA's are judged by the name under which they were asked for.
        if (!*load->file || (!strchr(load->name, '/') && shim_is_nvidias(arena, load->name)) ||
            map_get(&deciding, load->file) != load)
            continue;
        bool is_fatal = load == fatal && !load->result.has_loaded;
        enum necessity necessity = is_fatal ? NECESSITY_REQUIRED
                                   : load->result.failure && is_extra_module(arena, load->file)
                                       ? NECESSITY_GUESSED
                                   : is_python_module(load->file) ? NECESSITY_OPTIONAL
                                                                  : NECESSITY_REQUIRED;
        add_opened_file(arena, described,
                        (struct opened_file){load->file, !is_fatal, .is_global = load->is_global, necessity,
                                             .is_tried_once = true, load->result});
    }
}

// Whether the process is shown not to do without the library. NVIDIA's own try optional ones. With no GPU,
// code falls back and goes on, and so only a last load counts, and the driver's absence is ordinary.
static bool is_missed(struct shim_arena *arena, const struct seen_process *process,
                      const struct seen_load *load, bool has_gpu)
{
    struct shim_name name;
    shim_name_parse(arena, load->name, &name);
    if (is_part(arena, load, &name))
        return true;
    const struct seen_load *fatal = fatal_load(process);
    return fatal && !shim_is_nvidias(arena, shim_base_name(load->caller)) &&
           (has_gpu || (shim_equal(fatal->name, load->name) && !(name.library->traits & SHIM_WITH_DRIVER)));
}

struct process_group *add_seen_process(struct workload *workload, const struct seen_process *process,
                                       bool has_gpu)
{
    struct shim_arena *arena = workload->arena;
    struct process_group *group = add_process_group(workload, process->program, process->program);
    struct process *described = describe_process(workload, group, process->program);
    group->python = python_run_by(workload, process->program, NULL);
    if (group->python)
        described->sites = group->python->sites;
    described->may_open_driver = false;
    described->is_child = process->is_child;
    // A start that succeeds has tried much that it could do without.
    described->is_one_of_many = !process->has_failed;
    add_files(arena, described, process, fatal_load(process));
    struct seen_loads needed = names_needed_by(arena, process);
    FOR_EACH (const struct seen_load, load, needed)
        add_opened_name(arena, described,
                        (struct opened_name){load->name, opener_of(load), .is_observed = true,
                                             is_missed(arena, process, load, has_gpu), .seen = load->result});
    return group;
}

#include "cli/doctor_run.h"

#include "cli/command.h"
#include "cli/following.h"
#include "report/checks.h"

// The processes that the loader treats alike, and that one engine can therefore predict.
struct group {
    struct seen_processes processes;
};
SHIM_LIST(groups, struct group);

static const char *setting_of(const struct seen_process *process, const char *name)
{
    const char *value = shim_value_among(&process->variables, name);
    return value ? value : "";
}

// A Python has packages of its own, and so advice of its own.
static const char *key_of(const struct seen_process *process)
{
    return shim_format(memory, "%s\001%s\001%s\001%s", setting_of(process, "LD_LIBRARY_PATH"),
                       setting_of(process, "LD_PRELOAD"), directory_that_counts(memory, process),
                       process->openings.count ? process->program : "");
}

static struct groups in_groups(const struct observation *observation)
{
    struct groups groups = {0};
    struct map by_key = {0};
    FOR_EACH (struct seen_process, process, observation->processes) {
        struct group *group = map_get(&by_key, key_of(process));
        if (!group) {
            group = NEW(memory, struct group);
            map_add(memory, &by_key, key_of(process), group);
            shim_push(memory, &groups, group);
        }
        shim_push(memory, &group->processes, process);
    }
    return groups;
}

static void examine_group(struct report *report, const struct group *group, const struct shim_texts *words,
                          const struct target_machine *target)
{
    // A later process has what a script has exported meanwhile.
    step_into(group->processes.items[group->processes.count - 1]);
    struct workload workload = {memory, .will_run = true};
    struct input input = {INPUT_COMMAND, .path = shim_join(memory, words, " ")};
    FOR_EACH (const struct seen_process, process, group->processes) {
        struct job *job = add_seen_process(&workload, process);
        job->command = *words;
        if (process->openings.count || group->processes.count == 1)
            input = (struct input){INPUT_COMMAND, input.path, process->program, .python = job->python};
        if (process->is_unfollowed)
            add_unknown(&workload,
                        shim_format(memory, "%s cannot be followed, so what it started was not seen",
                                    process->program));
    }
    workload.refusal = NULL;
    struct examination examination = {
        memory, report, &input, own_installation(), .engine = start_engine(&workload), .target = *target};
    examination.solutions = solve_jobs(examination.engine);
    if (examination.engine->past_limit)
        fail("its dependencies are past cudashim's limits; name the libraries that use CUDA instead");
    check_input(&examination);
}

void examine_command(struct report *report, const struct shim_texts *words,
                     const struct target_machine *target)
{
    struct observation observation = watch_command(words, SHIM_ONLY_WATCHES);
    struct groups groups = in_groups(&observation);
    FOR_EACH (const struct group, group, groups)
        examine_group(report, group, words, target);
    step_into(observation.processes.items[observation.processes.count - 1]);
    if (observation.is_cut_short)
        shim_push(
            memory, &report->unknowns,
            "the log of the start was damaged or too large, so some of its processes were not examined");
    if (observation.failure && report->problems.count)
        add_note(report,
                 shim_format(memory, "the command %s; what it would have loaded after that was not seen",
                             observation.failure));
    else if (observation.failure)
        shim_push(memory, &report->unknowns,
                  shim_format(memory, "the command %s, and no library that it asked for is the cause",
                              observation.failure));
}

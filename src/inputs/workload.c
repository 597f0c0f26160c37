#include "inputs/workload.h"

#include "base/text.h"
#include "resolve/bundled.h"

struct job *add_job(struct workload *workload, const char *start, const char *path)
{
    struct job *job = NEW(workload->arena, struct job);
    *job = (struct job){start, .path = path};
    shim_push(workload->arena, &workload->jobs, job);
    return job;
}

struct launch *add_launch(struct workload *workload, struct job *job, const char *program)
{
    struct launch *launch = NEW(workload->arena, struct launch);
    // A job's first launch is its program by itself; the others only add to that.
    *launch = (struct launch){program, .may_open_driver = !job->launches.count};
    shim_push(workload->arena, &job->launches, launch);
    return launch;
}

void add_opened_file(struct shim_arena *arena, struct launch *launch, struct opened_file file)
{
    shim_push(arena, &launch->files, KEEP(arena, struct opened_file, &file));
}

void add_opened_name(struct shim_arena *arena, struct launch *launch, struct opened_name name)
{
    name.name = shim_copy(arena, name.name);
    FOR_EACH (const struct opened_name, listed, launch->names) {
        bool is_of_another = name.is_observed && listed->is_observed && listed->opener != name.opener &&
                             !shim_equal(listed->opener, name.opener);
        if (!shim_equal(listed->name, name.name) || is_of_another)
            continue;
        // Observation beats prediction.
        if (name.is_observed && !listed->is_observed)
            launch->names.items[listed_at] = KEEP(arena, struct opened_name, &name);
        return;
    }
    shim_push(arena, &launch->names, KEEP(arena, struct opened_name, &name));
}

struct launch *add_program(struct workload *workload, const char *program)
{
    return add_launch(workload, add_job(workload, program, program), program);
}

struct launch *add_library(struct workload *workload, const char *library)
{
    struct launch *launch = add_launch(workload, add_job(workload, NULL, library), NULL);
    add_opened_file(workload->arena, launch, (struct opened_file){.path = library});
    return launch;
}

void remember_variables(struct workload *workload, struct shim_texts variables)
{
    workload->is_gpu_optional |= shim_listed(&variables, GPU_OPTIONAL_VARIABLE "=1");
    FOR_EACH (const char, variable, variables)
        shim_push_new(workload->arena, &workload->remembered, variable);
}

void add_unknown(struct workload *workload, const char *sentence)
{
    shim_push_new(workload->arena, &workload->unknowns, sentence);
}

void refuse(struct workload *workload, const char *path, const char *reason, const char *next_step)
{
    if (!workload->refusal)
        workload->refusal = shim_format(workload->arena, "cannot read '%s': %s; %s", path, reason, next_step);
}

void treat_as_children(struct workload *workload, size_t first_job)
{
    for (size_t i = first_job; i < workload->jobs.count; i++)
        FOR_EACH (struct launch, launch, workload->jobs.items[i]->launches)
            launch->is_child = true;
}

struct launches all_launches(const struct workload *workload)
{
    struct launches launches = {0};
    FOR_EACH (const struct job, job, workload->jobs)
        shim_push_all(workload->arena, &launches, &job->launches);
    shim_push_all(workload->arena, &launches, &workload->bystanders.launches);
    return launches;
}

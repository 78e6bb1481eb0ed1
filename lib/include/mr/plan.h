/* mr/plan.h: describing and running jobs, in the client. Include <mr/job.h>.
 *
 * A plan is one run of a job: its inputs, its output and its settings. It lives until the command
 * ends. A call that is refused, or a job that fails, ends the command with a message. */
#pragma once

#include "value.h"

typedef struct mr_driver mr_driver;
typedef void mr_map_fn(mr_task *task, mr_value key, mr_value value);

/* What a map is given. */
enum mr_format {
    MR_LINES,            /* the byte offset as a long, and the line as text */
    MR_KEY_VALUE,        /* the text before and after the line's first tab */
    MR_N_LINES,          /* as MR_LINES, with a set number of lines for each map */
    MR_FIXED_RECORDS,    /* the byte offset, and a set number of bytes */
    MR_SEQUENCE,         /* a SequenceFile's own keys and values */
    MR_SEQUENCE_AS_TEXT, /* the text form of each */
};

/* What the parts are. */
enum mr_output_format {
    MR_TEXT_FILES,
    MR_SEQUENCE_FILES,
    MR_MAP_FILES,
};

struct mr_plan_calls_ {
    void (*input)(mr_plan *plan, const char *path, mr_map_fn *map, const enum mr_format *format);
    void (*output)(mr_plan *plan, const char *path);
    void (*paths)(mr_plan *plan, int argc, char **argv);
    void (*set)(mr_plan *plan, const char *name, const char *format, ...)
        __attribute__((format(printf, 3, 4)));
    const char *(*get)(mr_plan *plan, const char *name);
    void (*chain)(mr_plan *from, mr_plan *to);
    void (*submit)(mr_plan *plan);
    void (*wait)(mr_plan *plan);
    int64_t (*counter)(mr_plan *plan, const char *group, const char *name);
    void (*usage)(mr_plan *plan);
};

struct mr_plan {
    const struct mr_plan_calls_ *calls_;
};

struct mr_driver {
    mr_plan *(*plan_)(mr_driver *driver, const char *job);
};

/* A new plan for the MR_JOB or MR_STEP of that name. */
MR_INLINE_ mr_plan *mr_new_plan(mr_driver *driver, const char *job)
{
    return driver->plan_(driver, job);
}

/* Adds a file, a folder or a glob. */
MR_INLINE_ void mr_input(mr_plan *plan, const char *path)
{
    plan->calls_->input(plan, path, NULL, NULL);
}

/* The same, with a format of its own, and the job's map or one of its other_maps. */
MR_INLINE_ void mr_input_with(mr_plan *plan, const char *path, mr_map_fn *map,
                              enum mr_format format)
{
    plan->calls_->input(plan, path, map, &format);
}

MR_INLINE_ void mr_output(mr_plan *plan, const char *path)
{
    plan->calls_->output(plan, path);
}

/* Takes arguments of the form IN... OUT. */
MR_INLINE_ void mr_paths(mr_plan *plan, int argc, char **argv)
{
    plan->calls_->paths(plan, argc, argv);
}

/* Sets a key, unless -D did: mr_set(plan, "mapreduce.job.reduces", "%d", 4) */
#define mr_set(plan, name, ...) ((plan)->calls_->set(plan, name, __VA_ARGS__))

/* A setting's value, or NULL. It lives until the key is set again. */
MR_INLINE_ const char *mr_get(mr_plan *plan, const char *name)
{
    return plan->calls_->get(plan, name);
}

/* Refuses the command, showing its .usage. */
MR_INLINE_ void mr_usage(mr_plan *plan)
{
    plan->calls_->usage(plan);
    __builtin_unreachable();
}

/* The rest is for drivers. */

/* Gives the output of `from` to `to`, through a folder that is removed when `to` has run.
 * It takes the place of any output that `from` had, and `to` inherits that if it has none. If the
 * driver returns without running `to`, the folder becomes that output. */
MR_INLINE_ void mr_chain(mr_plan *from, mr_plan *to)
{
    from->calls_->chain(from, to);
}

/* Starts the job and returns, so that several may run at once. */
MR_INLINE_ void mr_submit(mr_plan *plan)
{
    plan->calls_->submit(plan);
}

/* Returns once the job has succeeded. */
MR_INLINE_ void mr_wait(mr_plan *plan)
{
    plan->calls_->wait(plan);
}

MR_INLINE_ void mr_run(mr_plan *plan)
{
    mr_submit(plan);
    mr_wait(plan);
}

/* The group of the engine's own counters, such as "MAP_INPUT_RECORDS". */
#define MR_TASK_COUNTERS "org.apache.hadoop.mapreduce.TaskCounter"

/* A counter of a job that has been waited for; 0 if nothing counted it. */
MR_INLINE_ int64_t mr_counter(mr_plan *plan, const char *group, const char *name)
{
    return plan->calls_->counter(plan, group, name);
}

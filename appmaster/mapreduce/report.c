#include "appmaster/mapreduce/report.h"

#include "appmaster/mapreduce/runners.h"
#include "mapreduce/job/counters.h"

static double progress_of(const struct job *job, enum task_kind kind)
{
    const struct task_group *group = &job->tasks->groups[kind];
    double done = group->in_state[TASK_DONE];
    const struct runner *runner;
    DL_FOREACH (job->runners, runner) {
        if (runner->task && runner->task->kind == kind)
            done += runner->progress;
    }
    return group->count ? done / group->count : 1;
}

static json_t *describe_group(const struct job *job, enum task_kind kind)
{
    const struct task_group *group = &job->tasks->groups[kind];
    return json_pack("{s:i, s:i, s:i, s:f}", "total", group->count, "running",
                     group->in_state[TASK_RUNNING], "done", group->in_state[TASK_DONE], "progress",
                     progress_of(job, kind));
}

json_t *report_describe(void *arg, double *progress)
{
    const struct job *job = arg;
    if (!job->tasks)
        return json_pack("{s:b}", "refused", job->was_refused);

    bool has_reduces = job->tasks->groups[REDUCE].count > 0;
    *progress = (progress_of(job, MAP) + progress_of(job, has_reduces ? REDUCE : MAP)) / 2;
    json_t *counters = job->phase == JOB_ENDING ? tasks_counters(job->tasks) : NULL;
    if (counters && !has_reduces)
        counters_drop_shuffle(counters);
    json_t *skew = counters && !job->failure
                       ? skew_describe(&job->skew, counters, job->tasks->groups[REDUCE].count)
                       : NULL;
    return json_pack("{s:o, s:o, s:I, s:I, s:o, s:s*, s:o*, s:o*, s:s*}", "maps",
                     describe_group(job, MAP), "reduces", describe_group(job, REDUCE),
                     "input_files", (json_int_t)job->plan->files, "input_bytes",
                     (json_int_t)job->plan->bytes, "output", json_text(job->spec->output), "status",
                     job->status, "counters", counters, "skew", skew, "failed_attempt",
                     *job->failed_attempt.text ? job->failed_attempt.text : NULL);
}

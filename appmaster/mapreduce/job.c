#include "appmaster/mapreduce/job.h"

#include "appmaster/mapreduce/runners.h"
#include "base/log.h"

/* Work for the disk thread. The loop leaves the job's plan and claim alone meanwhile. */
struct errand {
    struct job *job;
    struct strings winners;
    bool is_published;
    int result;
    struct error err;
};

static struct errand *errand_new(struct job *job)
{
    struct errand *errand = xcalloc(1, sizeof *errand);
    errand->job = job;
    return errand;
}

static void conclude(void *arg)
{
    struct errand *errand = arg;
    const struct job *job = errand->job;
    if (!job->failure)
        errand->result = commit_publish(&job->claim, &errand->winners, &errand->err);
    struct error err;
    if ((job->failure || errand->result < 0) && commit_abort(&job->claim, &err) < 0)
        log_error("%s", err.text);
}

static void concluded(void *arg)
{
    AUTO_FREE struct errand *errand = arg;
    struct job *job = errand->job;
    strings_clear(&errand->winners);
    if (errand->result < 0)
        job->failure = xformat("cannot publish the output: %s", errand->err.text);
    session_finish(job->session, job->failure);
}

static void end_job(struct job *job)
{
    struct errand *errand = errand_new(job);
    job->phase = JOB_ENDING;
    if (!job->failure)
        tasks_list_winners(job->tasks, &errand->winners);
    workers_run(job->disk, conclude, concluded, errand);
}

void job_advance(struct job *job)
{
    session_changed(job->session);
    if (job->phase == JOB_RUNNING)
        runners_balance(job);
    /* A task that still runs could write again where the output has been removed. */
    if ((job->phase == JOB_RUNNING && tasks_all_done(job->tasks)) ||
        (job->phase == JOB_STOPPING && session_grant_count(job->session) == 0))
        end_job(job);
}

void job_fail(struct job *job, char *why)
{
    if (job->phase > JOB_RUNNING) {
        free(why);
        return;
    }
    log_error("%s", why);
    job->failure = why;
    job->phase = JOB_STOPPING;
    session_release_all(job->session);
    job_advance(job);
}

static void prepare(void *arg)
{
    struct errand *errand = arg;
    struct job *job = errand->job;
    /* A later attempt looks at the output first: if that is whole, the input may be gone. */
    bool is_first = job->claim.attempt == 1;
    if ((!is_first && commit_begin(&job->claim, &errand->is_published, &errand->err) < 0) ||
        (!errand->is_published && !(job->plan = split_plan_make(job->spec, &errand->err))) ||
        (is_first && commit_begin(&job->claim, &errand->is_published, &errand->err) < 0))
        errand->result = -1;
}

static void prepared(void *arg)
{
    AUTO_FREE struct errand *errand = arg;
    struct job *job = errand->job;
    if (errand->result < 0) {
        job->was_refused = job->claim.attempt == 1;
        job_fail(job, xstrdup(errand->err.text));
    } else if (errand->is_published) {
        job->phase = JOB_ENDING;
        session_finish(job->session, NULL);
    } else {
        job->tasks = tasks_new(job->claim.application, job->claim.attempt, (int)job->plan->count,
                               job->spec->conf);
        job->phase = JOB_RUNNING;
        job_advance(job);
    }
}

void job_start(struct job *job)
{
    const json_t *registration = session_registration(job->session);
    job->claim = (struct commit_claim){job->spec, json_get_string(registration, "application"),
                                       (int)json_get_int(registration, "attempt")};
    workers_run(job->disk, prepare, prepared, errand_new(job));
}

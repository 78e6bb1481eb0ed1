#include "appmaster/mapreduce/runners.h"

#include <string.h>

#include "appmaster/mapreduce/failure.h"
#include "appmaster/work.h"
#include "base/clock.h"
#include "protocol/container.h"

enum {
    /* Long enough for free room, if there is any, to be granted instead. */
    YIELD_DELAY_MS = 500,
};

/* Buffers are fitted to the container, so a task must always run in the same size. */
static bool suits(const struct job *job, const struct grant *grant, enum task_kind kind)
{
    const json_t *kinds = json_object_get(session_registration(job->session), "tasks");
    const json_t *own = json_array_get(kinds, (size_t)grant->ask),
                 *other = json_array_get(kinds, kind);
    json_t *units = json_object_get(own, "resources"),
           *others = json_object_get(other, "resources");
    return (units == others || json_equal(units, others)) &&
           json_get_int(own, "memory_mb") == json_get_int(other, "memory_mb") &&
           json_get_int(own, "vcores") == json_get_int(other, "vcores");
}

static void assign(struct job *job, struct runner *runner)
{
    const struct grant *grant = runner->grant;
    if (job->phase != JOB_RUNNING || grant->is_owed || grant->is_released)
        return;
    for (enum task_kind kind = MAP; kind < TASK_KIND_COUNT && !runner->task; kind++) {
        if (tasks_startable(job->tasks, kind) == 0 || !suits(job, grant, kind))
            continue;
        runner->task = tasks_start(job->tasks, kind);
        runner->task->node = grant->node;
        runner->task->node_url = grant->node_url;
        runner->started_ms = clock_steady_ms();
        runner->progress = 0;
        runner->awaits_maps = kind == REDUCE;
    }
}

static struct task *unassign(struct job *job, struct runner *runner)
{
    struct task *task = TAKE(runner->task);
    int64_t ms = clock_steady_ms() - runner->started_ms;
    tasks_count(job->tasks, "MILLIS_", task->kind, ms);
    tasks_count(job->tasks, "VCORES_MILLIS_", task->kind, ms * runner->grant->size.vcores);
    tasks_count(job->tasks, "MB_MILLIS_", task->kind, ms * runner->grant->size.memory_mb);
    runner->awaits_maps = false;
    return task;
}

static void dismiss(struct job *job, struct runner *runner)
{
    tasks_redo(job->tasks, unassign(job, runner));
    session_release(runner->grant);
}

static void launch(const struct job *job, struct grant *grant)
{
    json_auto_t *launch = json_copy(json_object_get(session_registration(job->session), "launch"));
    json_object_set_new(launch, "command", json_pack("[s, s]", TASK_PROGRAM, job->listener.url));
    session_launch(grant, launch);
}

/* The attempt is chosen now, so that a container which fails to start is charged to it. */
void runners_granted(void *arg, struct grant *grant)
{
    struct job *job = arg;
    struct runner *runner = grant->owner = xcalloc(1, sizeof *runner);
    runner->grant = grant;
    DL_APPEND(job->runners, runner);
    assign(job, runner);
    if (runner->task)
        launch(job, grant);
    else
        session_release(grant);
    job_advance(job);
}

static bool maps_are_done(const struct job *job)
{
    const struct task_group *maps = &job->tasks->groups[MAP];
    return maps->in_state[TASK_DONE] == maps->count;
}

/* A reduce that is only waiting for maps would keep the other application waiting for them too. */
void runners_owed(void *arg, struct grant *grant)
{
    struct job *job = arg;
    struct runner *runner = grant->owner;
    if (runner->awaits_maps && !maps_are_done(job)) {
        dismiss(job, runner);
        job_advance(job);
    }
}

static void charge(struct job *job, struct task *task, const struct failure *failure)
{
    bool may_retry = tasks_fail(job->tasks, task) && !failure->is_final;
    if (!may_retry) {
        job->failed_attempt = tasks_attempt_id(job->tasks, task);
        job_fail(job, failure_describe(job, task, failure));
        return;
    }
    AUTO_FREE char *summary = failure_summarize(task, failure);
    /* Three more tries may take long, and the user can start on the cause meanwhile. */
    AUTO_FREE char *tail = job->has_shown_stderr ? xstrdup("") : failure_quote_stderr(failure);
    job->has_shown_stderr |= *tail != '\0';
    session_note(job->session, "%s; trying again%s", summary, tail);
}

/* The node's other outputs are as doubtful. And a map need not give the same output twice, so no
 * reduce that may have read the old is kept. */
static void lose_map(struct job *job, struct task *lost, const struct failure *failure)
{
    struct runner *runner;
    DL_FOREACH (job->runners, runner) {
        if (runner->task && runner->task->kind == REDUCE)
            dismiss(job, runner);
    }
    for (int kind = 0; kind < TASK_KIND_COUNT; kind++) {
        const struct task_group *group = &job->tasks->groups[kind];
        for (struct task *task = group->tasks; task < group->tasks + group->count; task++) {
            if (task != lost && task->state == TASK_DONE &&
                (kind == REDUCE || task->node == lost->node))
                tasks_redo(job->tasks, task);
        }
    }
    charge(job, lost, failure);
}

static struct task *lost_map(const struct job *job, const json_t *outcome)
{
    const struct task_group *maps = &job->tasks->groups[MAP];
    const json_t *index = json_object_get(outcome, "lost_map");
    json_int_t map = index ? json_integer_value(index) : -1;
    return map >= 0 && map < maps->count && maps->tasks[map].state == TASK_DONE ? &maps->tasks[map]
                                                                                : NULL;
}

void runner_finished(struct job *job, struct runner *runner, const json_t *outcome)
{
    struct task *task = unassign(job, runner), *lost = lost_map(job, outcome);
    struct failure failure = {
        .cause = json_get_string(outcome, "error"),
        .position = json_get_string(outcome, "position"),
        .stderr_tail = json_get_string(outcome, "stderr"),
        .is_final = json_is_true(json_object_get(outcome, "is_final")),
    };
    session_heard_from_task(job->session, tasks_attempt_id(job->tasks, task).text);
    if (!*failure.cause) {
        tasks_succeed(job->tasks, task, json_object_get(outcome, "counters"));
        skew_note(&job->skew, task->index, json_object_get(outcome, "load"));
        if (task->kind == MAP)
            http_wake(&job->map_watchers, maps_are_done(job) ? 0 : 10);
    } else if (lost) {
        tasks_redo(job->tasks, task);
        lose_map(job, lost, &(struct failure){failure.cause, "", ""});
    } else {
        charge(job, task, &failure);
    }
    if (!json_is_true(json_object_get(outcome, "is_last")))
        assign(job, runner);
    job_advance(job);
}

static void attempt_ended_with_container(struct job *job, struct runner *runner,
                                         const json_t *ended)
{
    struct task *task = unassign(job, runner);
    json_int_t status = json_get_int(ended, "exit_status");
    const char *diagnostics = json_get_string(ended, "diagnostics");
    if (container_was_taken_away(status)) {
        tasks_redo(job->tasks, task);
        session_note(job->session, "%s %d will run again: %s", task_kind_name(task->kind),
                     task->index, diagnostics);
        return;
    }
    AUTO_FREE char *over_memory =
        xformat("%s; raise %s", diagnostics,
                conf_name(task->kind == MAP ? CONF_MAP_MEMORY_MB : CONF_REDUCE_MEMORY_MB));
    charge(job, task,
           &(struct failure){status == CONTAINER_OVER_MEMORY ? over_memory : diagnostics, "",
                             json_get_string(ended, "stderr")});
}

void runners_ended(void *arg, struct grant *grant, const json_t *ended)
{
    struct job *job = arg;
    AUTO_FREE struct runner *runner = grant->owner;
    DL_DELETE(job->runners, runner);
    if (runner->task && job->phase == JOB_RUNNING)
        attempt_ended_with_container(job, runner, ended);
    job_advance(job);
}

void runners_balance(struct job *job)
{
    for (enum task_kind kind = MAP; kind < TASK_KIND_COUNT; kind++)
        session_want(job->session, (int)kind, tasks_startable(job->tasks, kind));
    if (tasks_startable(job->tasks, MAP) > 0 &&
        job->tasks->groups[REDUCE].in_state[TASK_RUNNING] > 0)
        timer_start_within(job->yield, YIELD_DELAY_MS);
    else
        timer_stop(job->yield);
}

void runners_yield(void *arg)
{
    struct job *job = arg;
    int wanted = job->phase == JOB_RUNNING ? tasks_startable(job->tasks, MAP) : 0;
    struct runner *runner;
    DL_FOREACH (job->runners, runner) {
        if (runner->awaits_maps && wanted-- > 0)
            dismiss(job, runner);
    }
    job_advance(job);
}

void runners_forget(struct job *job)
{
    struct runner *runner, *next;
    DL_FOREACH_SAFE (job->runners, runner, next)
        free(runner);
    job->runners = NULL;
}

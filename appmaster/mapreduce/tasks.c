#include "appmaster/mapreduce/tasks.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/hash_table.h"
#include "mapreduce/job/counters.h"

enum {
    /* As in Hadoop, each later AppMaster numbers its tries from the next multiple of this. */
    TRIES_PER_MASTER = 1000,
};

static void fill_group(struct task_group *group, enum task_kind kind, int64_t count,
                       int64_t max_failures)
{
    group->tasks = xcalloc((size_t)count, sizeof *group->tasks);
    group->count = group->in_state[TASK_PENDING] = (int)count;
    group->max_failures = (int)max_failures;
    for (int i = 0; i < count; i++) {
        group->tasks[i] = (struct task){kind, i};
        DL_APPEND(group->pending, &group->tasks[i]);
    }
}

struct tasks *tasks_new(const char *application, int master_attempt, int map_count,
                        const struct conf *conf)
{
    struct tasks *tasks = xcalloc(1, sizeof *tasks);
    app_id_parse(application, &tasks->app, &(struct error){0});
    tasks->master_attempt = master_attempt;
    tasks->job_counters = json_object();
    fill_group(&tasks->groups[MAP], MAP, map_count, conf_int(conf, CONF_MAP_MAX_ATTEMPTS));
    fill_group(&tasks->groups[REDUCE], REDUCE, conf_int(conf, CONF_JOB_REDUCES),
               conf_int(conf, CONF_REDUCE_MAX_ATTEMPTS));

    double share = conf_fraction(conf, CONF_REDUCE_SLOWSTART) * map_count;
    tasks->maps_before_reduces = (int)share + ((int)share < share);
    return tasks;
}

void tasks_free(struct tasks *tasks)
{
    if (!tasks)
        return;
    for (struct task_group *group = tasks->groups; group < tasks->groups + TASK_KIND_COUNT;
         group++) {
        for (int i = 0; i < group->count; i++)
            free(group->tasks[i].counters);
        free(group->tasks);
    }
    free(tasks->completions);
    json_decref(tasks->job_counters);
    free(tasks);
}

static void set_state(struct tasks *tasks, struct task *task, enum task_state state)
{
    struct task_group *group = &tasks->groups[task->kind];
    if (task->state == TASK_PENDING)
        DL_DELETE(group->pending, task);
    /* First in line, so that a job which is going to fail does so early. */
    if (state == TASK_PENDING)
        DL_PREPEND(group->pending, task);
    group->in_state[task->state]--;
    group->in_state[state]++;
    task->state = state;
    free(TAKE(task->counters));
}

int tasks_startable(const struct tasks *tasks, enum task_kind kind)
{
    const int *maps = tasks->groups[MAP].in_state;
    if (kind == REDUCE && (maps[TASK_PENDING] > 0 || maps[TASK_DONE] < tasks->maps_before_reduces))
        return 0;
    return tasks->groups[kind].in_state[TASK_PENDING];
}

void tasks_count(struct tasks *tasks, const char *prefix, enum task_kind kind, int64_t amount)
{
    AUTO_FREE char *name = xformat("%s%s", prefix, kind == MAP ? "MAPS" : "REDUCES");
    counters_add(tasks->job_counters, COUNTERS_JOB_GROUP, name, amount);
}

struct task *tasks_start(struct tasks *tasks, enum task_kind kind)
{
    struct task *task = tasks->groups[kind].pending;
    set_state(tasks, task, TASK_RUNNING);
    task->tries++;
    tasks_count(tasks, "TOTAL_LAUNCHED_", kind, 1);
    return task;
}

void tasks_succeed(struct tasks *tasks, struct task *task, const json_t *counters)
{
    set_state(tasks, task, TASK_DONE);
    task->counters = json_is_object(counters) ? json_compact(counters) : NULL;
    if (task->kind != MAP)
        return;
    if (tasks->completion_count == tasks->completion_capacity) {
        tasks->completion_capacity = 2 * tasks->completion_capacity + 16;
        tasks->completions = xreallocarray(tasks->completions, tasks->completion_capacity,
                                           sizeof *tasks->completions);
    }
    tasks->completions[tasks->completion_count++] = (struct completion){task->index, task->tries};
}

void tasks_redo(struct tasks *tasks, struct task *task)
{
    set_state(tasks, task, TASK_PENDING);
    tasks_count(tasks, "NUM_KILLED_", task->kind, 1);
}

bool tasks_fail(struct tasks *tasks, struct task *task)
{
    set_state(tasks, task, TASK_PENDING);
    tasks_count(tasks, "NUM_FAILED_", task->kind, 1);
    return ++task->failures < tasks->groups[task->kind].max_failures;
}

bool tasks_is_current(const struct tasks *tasks, struct completion completion)
{
    const struct task *map = &tasks->groups[MAP].tasks[completion.map];
    return map->state == TASK_DONE && map->tries == completion.try;
}

bool tasks_all_done(const struct tasks *tasks)
{
    const struct task_group *maps = &tasks->groups[MAP], *reduces = &tasks->groups[REDUCE];
    return maps->in_state[TASK_DONE] == maps->count &&
           reduces->in_state[TASK_DONE] == reduces->count;
}

json_t *tasks_counters(const struct tasks *tasks)
{
    json_t *total = json_deep_copy(tasks->job_counters);
    for (int kind = 0; kind < TASK_KIND_COUNT; kind++) {
        for (int i = 0; i < tasks->groups[kind].count; i++) {
            const char *text = tasks->groups[kind].tasks[i].counters;
            json_auto_t *counters = text ? json_loads(text, 0, NULL) : NULL;
            if (counters)
                counters_merge(total, counters);
        }
    }
    return total;
}

struct id_text tasks_attempt_id(const struct tasks *tasks, const struct task *task)
{
    struct id_text id;
    snprintf(id.text, sizeof id.text, "attempt_%" PRId64 "_%04" PRId64 "_%c_%06d_%d",
             tasks->app.cluster, tasks->app.number, *task_kind_name(task->kind), task->index,
             (tasks->master_attempt - 1) * TRIES_PER_MASTER + task->tries - 1);
    return id;
}

void tasks_list_winners(const struct tasks *tasks, struct strings *winners)
{
    for (int kind = 0; kind < TASK_KIND_COUNT; kind++) {
        for (int i = 0; i < tasks->groups[kind].count; i++)
            strings_add(winners, tasks_attempt_id(tasks, &tasks->groups[kind].tasks[i]).text);
    }
}

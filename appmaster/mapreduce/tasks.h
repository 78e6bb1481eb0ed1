/* tasks.h: the state of a job's maps and reduces, and which should run next. No I/O. */
#pragma once

#include "conf/conf.h"
#include "protocol/ids.h"

/* Also the numbers of their asks, so that maps are served first. */
enum task_kind {
    MAP,
    REDUCE,
    TASK_KIND_COUNT,
};

enum task_state {
    TASK_PENDING,
    TASK_RUNNING,
    TASK_DONE,
};

struct task {
    enum task_kind kind;
    int index;
    enum task_state state;
    int tries, failures;
    const char *node, *node_url; /* of the latest try */
    char *counters;              /* of the winner, as text, which is smaller than a tree */
    struct task *prev, *next;    /* among those pending */
};

struct task_group {
    struct task *tasks, *pending;
    int count, max_failures;
    int in_state[TASK_DONE + 1];
};

/* A map's success. It is stale once that map has run again. */
struct completion {
    int map, try;
};

struct tasks {
    struct task_group groups[TASK_KIND_COUNT];
    struct app_id app;
    int master_attempt;
    int maps_before_reduces;
    struct completion *completions;
    size_t completion_count, completion_capacity;
    json_t *job_counters;
};

struct tasks *tasks_new(const char *application, int master_attempt, int map_count,
                        const struct conf *conf);
/* Accepts NULL. */
void tasks_free(struct tasks *tasks);

/* How many of a kind could start now. Reduces take only room that no map wants. */
int tasks_startable(const struct tasks *tasks, enum task_kind kind);
/* Begins a try of the next of them. */
struct task *tasks_start(struct tasks *tasks, enum task_kind kind);

void tasks_succeed(struct tasks *tasks, struct task *task, const json_t *counters);
/* Makes it pending again, through no fault of its own. */
void tasks_redo(struct tasks *tasks, struct task *task);
/* The same, but charged. Returns false if it has now failed too often. */
bool tasks_fail(struct tasks *tasks, struct task *task);

bool tasks_is_current(const struct tasks *tasks, struct completion completion);
bool tasks_all_done(const struct tasks *tasks);

/* Adds to a job counter; its name is `prefix` and then MAPS or REDUCES. */
void tasks_count(struct tasks *tasks, const char *prefix, enum task_kind kind, int64_t amount);
/* The job's own counters, and the sum of the winners'. */
json_t *tasks_counters(const struct tasks *tasks);

/* The name of its latest try: attempt_1798941600000_0001_m_000000_0 */
struct id_text tasks_attempt_id(const struct tasks *tasks, const struct task *task);
/* Appends that name for each task. */
void tasks_list_winners(const struct tasks *tasks, struct strings *winners);

static inline const char *task_kind_name(enum task_kind kind)
{
    return kind == MAP ? "map" : "reduce";
}

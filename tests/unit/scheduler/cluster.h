/* cluster.h: a scheduler with a record of what it has decided, for tests to step by hand. */
#pragma once

#include "rm/scheduler/scheduler.h"
#include "tests/unit/unit.h"

enum {
    MAX_CONTAINERS = 512,
    WARNING_MS = 3000,
    LOCALITY_DELAY_MS = 1000,
};

#define GB(gigabytes, vcores) ((struct resources){INT64_C(1024) * (gigabytes), (vcores)})

struct app {
    struct sched_app *handle;
    int masters, tasks; /* that it holds */
};

struct container {
    struct sched_grant grant; /* `node` is the node's name, and `container` NULL once released */
    bool is_owed, is_warned, is_preempted;
};

struct cluster {
    struct scheduler *scheduler;
    int64_t now_ms;
    struct app apps[64];
    struct container containers[MAX_CONTAINERS]; /* in the order granted */
    int app_count, container_count;
};

int cluster_set_up(void **state);
int cluster_tear_down(void **state);
#define cluster_test(test) cmocka_unit_test_setup_teardown(test, cluster_set_up, cluster_tear_down)

/* `name` must be a literal. */
struct sched_node *add_node(struct cluster *cluster, const char *name, struct resources capacity);
/* The queues `a` and `b` under the root, at indexes 1 and 2. */
struct queue_plan *two_queues(double percent_of_a);
void set_queues(struct cluster *cluster, struct queue_plan *plan);

/* The user defaults to "ann". It asks for its AppMaster if that has a size. */
struct app *add_app(struct cluster *cluster, struct sched_submission submission);
#define submit(cluster, ...) add_app(cluster, (struct sched_submission){__VA_ARGS__})
void ask(struct app *app, struct resources size, int64_t wanted);

/* Lets time pass and runs the scheduler whenever it asks to be, and at the end. */
void run_for(struct cluster *cluster, int64_t ms);
void run(struct cluster *cluster);

void release(struct container *container);
/* Releases its oldest task, and runs the scheduler. */
void finish_task(struct cluster *cluster, struct app *app);
/* Releases everything that it holds, removes it, and runs the scheduler. */
void finish_app(struct cluster *cluster, struct app *app);
/* Each releases the containers so marked, runs the scheduler and returns their number. */
int return_owed(struct cluster *cluster);
int kill_preempted(struct cluster *cluster);

const char *last_node(const struct cluster *cluster);

#define assert_waits_for(app, words)                                                               \
    do {                                                                                           \
        AUTO_FREE char *why = sched_app_explain((app)->handle);                                    \
        assert_contains(why ? why : "(nothing)", words);                                           \
    } while (0)

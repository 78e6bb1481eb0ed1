#include "tests/unit/scheduler/cluster.h"

int cluster_set_up(void **state)
{
    struct cluster *cluster = *state = xcalloc(1, sizeof *cluster);
    cluster->now_ms = 1;
    cluster->scheduler = scheduler_new(&(struct sched_limits){
        .minimum = GB(1, 1),
        .maximum = GB(64, 32),
        .locality_delay_ms = LOCALITY_DELAY_MS,
        .preemption = true,
        .warning_ms = WARNING_MS,
        .countable_names = {"gpu"},
    });
    return 0;
}

int cluster_tear_down(void **state)
{
    struct cluster *cluster = *state;
    scheduler_free(cluster->scheduler);
    free(cluster);
    return 0;
}

struct sched_node *add_node(struct cluster *cluster, const char *name, struct resources capacity)
{
    return sched_node_add(cluster->scheduler, name, capacity, (void *)name);
}

struct queue_plan *two_queues(double percent_of_a)
{
    struct queue_plan *plan = queue_plan_new();
    queue_plan_add(plan, 0, "a")->capacity.percent = percent_of_a;
    queue_plan_add(plan, 0, "b")->capacity.percent = 100 - percent_of_a;
    return plan;
}

void set_queues(struct cluster *cluster, struct queue_plan *plan)
{
    struct error err;
    assert_ok(scheduler_set_queues(cluster->scheduler, plan, &err));
}

struct app *add_app(struct cluster *cluster, struct sched_submission submission)
{
    struct error err;
    struct app *app = &cluster->apps[cluster->app_count++];
    submission.user = submission.user ? submission.user : "ann";
    app->handle = sched_app_add(cluster->scheduler, &submission, app, &err);
    assert_ok(app->handle ? 0 : -1);
    if (submission.master.memory_mb > 0)
        sched_app_ask_master(app->handle);
    return app;
}

void ask(struct app *app, struct resources size, int64_t wanted)
{
    sched_app_ask(app->handle, 0, &(struct sched_ask){.size = size}, wanted);
}

static void count(const struct sched_grant *grant, int change)
{
    struct app *app = grant->app;
    *(grant->ask == SCHED_MASTER_ASK ? &app->masters : &app->tasks) += change;
}

static void *on_granted(void *arg, const struct sched_grant *grant)
{
    struct cluster *cluster = arg;
    assert_in_range(cluster->container_count, 0, MAX_CONTAINERS - 1);
    struct container *container = &cluster->containers[cluster->container_count++];
    container->grant = *grant;
    count(grant, +1);
    return container;
}

static void on_owed(void *arg, void *owner)
{
    struct container *container = owner;
    assert_false(container->is_owed);
    container->is_owed = true;
}

static void on_warned(void *arg, void *owner, int64_t deadline_ms)
{
    ((struct container *)owner)->is_warned = true;
}

static void on_preempted(void *arg, void *owner)
{
    struct container *container = owner;
    assert_true(container->is_warned && !container->is_preempted);
    container->is_preempted = true;
}

void run_for(struct cluster *cluster, int64_t ms)
{
    struct sched_listener listener = {on_granted, on_owed, cluster, on_warned, on_preempted};
    for (int64_t end_ms = cluster->now_ms + ms;;) {
        int64_t next_ms = scheduler_run(cluster->scheduler, cluster->now_ms, &listener);
        if (cluster->now_ms == end_ms)
            return;
        cluster->now_ms = next_ms < end_ms ? next_ms : end_ms;
    }
}

void run(struct cluster *cluster)
{
    run_for(cluster, 10);
}

void release(struct container *container)
{
    sched_container_release(TAKE(container->grant.container));
    count(&container->grant, -1);
}

void finish_task(struct cluster *cluster, struct app *app)
{
    assert_true(app->tasks > 0);
    struct container *task = cluster->containers;
    while (!task->grant.container || task->grant.app != app || task->grant.ask == SCHED_MASTER_ASK)
        task++;
    release(task);
    run(cluster);
}

void finish_app(struct cluster *cluster, struct app *app)
{
    for (int i = 0; i < cluster->container_count; i++)
        if (cluster->containers[i].grant.container && cluster->containers[i].grant.app == app)
            release(&cluster->containers[i]);
    sched_app_remove(TAKE(app->handle));
    run(cluster);
}

static int release_marked(struct cluster *cluster, bool only_preempted)
{
    int released = 0;
    for (int i = 0; i < cluster->container_count; i++) {
        struct container *container = &cluster->containers[i];
        if (container->grant.container &&
            (only_preempted ? container->is_preempted : container->is_owed)) {
            release(container);
            released++;
        }
    }
    run(cluster);
    return released;
}

int return_owed(struct cluster *cluster)
{
    return release_marked(cluster, false);
}

int kill_preempted(struct cluster *cluster)
{
    return release_marked(cluster, true);
}

const char *last_node(const struct cluster *cluster)
{
    return cluster->containers[cluster->container_count - 1].grant.node;
}

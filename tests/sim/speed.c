/* speed.c: how many containers the scheduler alone grants in a second of one core.
 *
 *   scheduler-speed NODES APPLICATIONS [steady|backlog] [RELEASES-PER-RUN]
 *
 * The cluster has 100 queues in two levels, and tasks of eight sizes. Once it has filled, random
 * containers are released and the scheduler is run, again and again. With `steady`, a random
 * application asks for another container whenever the cluster is under 95% full. With `backlog`,
 * every application always wants more. All of that is timed. Prints one JSON object. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/text.h"
#include "rm/scheduler/scheduler.h"
#include "tests/sim/random.h"

enum {
    DEPARTMENTS = 10,
    TEAMS = 10,
    USERS_PER_TEAM = 5,
    GRANTS = 2000000,
    GRANTS_PER_MS = 500, /* virtual time passes as it would at the rate that is aimed for */
};

static const struct resources node_size = {65536, 32};
static const struct resources sizes[] = {{1024, 1}, {2048, 1}, {2048, 2}, {3072, 1},
                                         {4096, 1}, {4096, 2}, {8192, 2}, {8192, 4}};

struct app {
    struct sched_app *handle;
    int64_t wanted;
    int size;
};

struct task {
    struct sched_container *container;
    int size;
};

struct bench {
    struct scheduler *scheduler;
    struct random random;
    struct app *apps;
    struct task *tasks;
    int app_count, task_count, next_to_end;
    int64_t grants;
    int64_t capacity_mb, used_mb, asked_mb;
};

static void *on_granted(void *arg, const struct sched_grant *grant)
{
    struct bench *bench = arg;
    struct app *app = grant->app;
    bench->used_mb += grant->size.memory_mb;
    if (grant->ask != SCHED_MASTER_ASK) {
        bench->tasks[bench->task_count++] = (struct task){grant->container, app->size};
        bench->asked_mb -= grant->size.memory_mb;
        bench->grants++;
        app->wanted--;
    }
    return NULL;
}

static void ignore(void *arg, void *container)
{
}

static void run(struct bench *bench)
{
    struct sched_listener listener = {on_granted, ignore, bench, .preempted = ignore};
    scheduler_run(bench->scheduler, bench->grants / GRANTS_PER_MS, &listener);
}

static void ask(struct bench *bench, struct app *app, int64_t more)
{
    app->wanted += more;
    bench->asked_mb += more * sizes[app->size].memory_mb;
    sched_app_ask(app->handle, 0, &(struct sched_ask){sizes[app->size]}, app->wanted);
}

static void ask_up_to_95_percent(struct bench *bench)
{
    while ((bench->used_mb + bench->asked_mb) * 100 < bench->capacity_mb * 95)
        ask(bench, &bench->apps[random_between(&bench->random, 0, bench->app_count - 1)], 1);
}

static void release_one(struct bench *bench)
{
    /* Drawn a turn ahead, so that reading this program's own table is not what gets timed. */
    struct task *task = &bench->tasks[bench->next_to_end % bench->task_count];
    bench->next_to_end = random_between(&bench->random, 0, bench->task_count - 1);
    __builtin_prefetch(&bench->tasks[bench->next_to_end]);
    sched_container_release(task->container);
    bench->used_mb -= sizes[task->size].memory_mb;
    *task = bench->tasks[--bench->task_count];
}

static struct queue_plan *make_queues(void)
{
    struct queue_plan *plan = queue_plan_new();
    for (int department = 0; department < DEPARTMENTS; department++) {
        size_t parent = plan->queue_count;
        AUTO_FREE char *name = xformat("d%d", department);
        struct queue_spec *queue = queue_plan_add(plan, 0, name);
        queue->capacity.percent = 100.0 / DEPARTMENTS;
        queue->maximum.percent = 50;
        for (int team = 0; team < TEAMS; team++) {
            AUTO_FREE char *team_name = xformat("t%d", department * TEAMS + team);
            queue_plan_add(plan, parent, team_name)->capacity.percent = 100.0 / TEAMS;
        }
    }
    return plan;
}

static int build(struct bench *bench, int nodes, struct error *err)
{
    bench->scheduler = scheduler_new(&(struct sched_limits){
        .minimum = sizes[0], .maximum = node_size, .preemption = true, .warning_ms = 3000});
    if (scheduler_set_queues(bench->scheduler, make_queues(), err) < 0)
        return -1;
    for (int i = 0; i < nodes; i++) {
        AUTO_FREE char *name = xformat("n%d", i);
        sched_node_add(bench->scheduler, name, node_size, NULL);
    }
    bench->capacity_mb = nodes * node_size.memory_mb;
    bench->tasks = xcalloc((size_t)(nodes * node_size.vcores), sizeof *bench->tasks);
    bench->apps = xcalloc((size_t)bench->app_count, sizeof *bench->apps);
    for (int i = 0; i < bench->app_count; i++) {
        struct app *app = &bench->apps[i];
        AUTO_FREE char *queue = xformat("t%d", i % (DEPARTMENTS * TEAMS));
        AUTO_FREE char *user = xformat("u%d", random_between(&bench->random, 1, USERS_PER_TEAM));
        app->size = random_between(&bench->random, 0, COUNT_OF(sizes) - 1);
        struct sched_submission submission = {user, queue, sizes[0], sizes[app->size]};
        app->handle = sched_app_add(bench->scheduler, &submission, app, err);
        if (!app->handle)
            return -1;
        sched_app_ask_master(app->handle);
    }
    run(bench);
    return 0;
}

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    int64_t nodes, apps, batch = 1;
    const char *load = argc > 3 ? argv[3] : "steady";
    bool has_backlog = strcmp(load, "backlog") == 0;
    if (argc < 3 || argc > 5 || !text_to_int(argv[1], 100, 1000000, &nodes) ||
        !text_to_int(argv[2], 1, nodes, &apps) || !(has_backlog || strcmp(load, "steady") == 0) ||
        (argc > 4 && !text_to_int(argv[4], 1, nodes, &batch))) {
        fprintf(stderr,
                "usage: scheduler-speed NODES APPLICATIONS [steady|backlog] [RELEASES-PER-RUN]\n");
        return 2;
    }
    struct error err;
    struct bench bench = {.app_count = (int)apps};
    if (build(&bench, (int)nodes, &err) < 0) {
        fprintf(stderr, "scheduler-speed: %s\n", err.text);
        return 1;
    }
    for (int i = 0; has_backlog && i < bench.app_count; i++)
        ask(&bench, &bench.apps[i], 100 * (int64_t)GRANTS);
    ask_up_to_95_percent(&bench);
    run(&bench);

    int64_t first_grant = bench.grants;
    double start = cpu_seconds();
    while (bench.grants - first_grant < GRANTS) {
        for (int i = 0; i < batch; i++)
            release_one(&bench);
        ask_up_to_95_percent(&bench);
        run(&bench);
    }
    double rate = (double)(bench.grants - first_grant) / (cpu_seconds() - start);

    struct sched_totals totals = scheduler_totals(bench.scheduler);
    printf("{\"nodes\": %" PRId64 ", \"applications\": %" PRId64 ", \"load\": \"%s\", "
           "\"releases_per_run\": %" PRId64 ", \"containers\": %" PRId64
           ", \"memory_used\": %.3f, \"vcores_used\": %.3f, \"decisions_per_second\": %.0f}\n",
           nodes, apps, load, batch, totals.containers,
           (double)totals.used.memory_mb / (double)totals.capacity.memory_mb,
           (double)totals.used.vcores / (double)totals.capacity.vcores, rate);
    scheduler_free(bench.scheduler);
    free(bench.apps);
    free(bench.tasks);
    return 0;
}

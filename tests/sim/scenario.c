#include "tests/sim/scenario.h"

#include <stdio.h>
#include <string.h>

enum {
    UNIT_MB = 1024,
    PERIOD_MS = 60000, /* within which things arrive and go wrong */
    FLOOD_JOBS = 16,
};

static const char *const users[USERS] = {"ann", "bob", "cat"};
static const char *const racks[] = {"left", "right"};

static int between(struct world *world, int low, int high)
{
    return random_between(&world->random, low, high);
}

static bool chance(struct world *world, int percent)
{
    return random_chance(&world->random, percent);
}

static struct resources draw_size(struct world *world, int most_units, int most_vcores)
{
    int64_t units = between(world, 1, most_units);
    return (struct resources){units * UNIT_MB, between(world, 1, most_vcores)};
}

static void draw_limits(struct world *world, struct queue_spec *queue)
{
    if (chance(world, 25))
        queue->maximum.percent = between(world, (int)queue->capacity.percent, 100);
    if (chance(world, 15))
        queue->user_limit_factor = between(world, 1, 8) / 2.0;
    if (chance(world, 15))
        queue->max_parallel_apps = between(world, 1, 4);
    if (chance(world, 15))
        queue->max_master_fraction = between(world, 1, 6) / 10.0;
    if (chance(world, 20))
        queue->minimum_user_percent = between(world, 10, 100);
    queue->fifo = chance(world, 30);
    queue->disable_preemption = chance(world, 10);
}

static void draw_shares(struct world *world, struct queue_plan *plan)
{
    double siblings_weight[MAX_QUEUES] = {0};
    for (size_t i = 1; i < plan->queue_count; i++) {
        plan->queues[i].capacity.percent = between(world, 1, 4);
        siblings_weight[plan->queues[i].parent] += plan->queues[i].capacity.percent;
    }
    for (size_t i = 1; i < plan->queue_count; i++) {
        plan->queues[i].capacity.percent *= 100 / siblings_weight[plan->queues[i].parent];
        draw_limits(world, &plan->queues[i]);
    }
}

static void draw_children(struct world *world, struct queue_plan *plan, size_t parent, int depth)
{
    for (int count = between(world, 1, 3); count > 0; count--) {
        size_t index = plan->queue_count;
        AUTO_FREE char *name = xformat("q%zu", index);
        queue_plan_add(plan, parent, name);
        if (depth < 3 && chance(world, 25))
            draw_children(world, plan, index, depth + 1);
        else if (chance(world, 10))
            plan->queues[index].maximum_allocation = draw_size(world, 4, 4);
    }
}

struct queue_plan *scenario_redraw_queues(struct world *world)
{
    struct queue_plan *plan = queue_plan_new();
    for (size_t i = 1; i < world->plan->queue_count; i++) {
        const struct queue_spec *old = &world->plan->queues[i];
        queue_plan_add(plan, old->parent, strrchr(old->path, '.') + 1)->maximum_allocation =
            old->maximum_allocation;
    }
    draw_shares(world, plan);
    return plan;
}

size_t scenario_draw_leaf(struct world *world, const struct queue_plan *plan)
{
    for (;;) {
        size_t index = (size_t)between(world, 1, (int)plan->queue_count - 1);
        if (queue_plan_is_leaf(plan, index))
            return index;
    }
}

static void draw_node(struct world *world, struct node *node)
{
    snprintf(node->name, sizeof node->name, "n%d", (int)(node - world->nodes));
    node->capacity = resources_add(draw_size(world, 15, 8), (struct resources){UNIT_MB});
    node->capacity.countable[0] = chance(world, 30) ? between(world, 1, 4) : 0;
    node->rack = chance(world, 70) ? racks[between(world, 0, 1)] : NULL;
    node->label = chance(world, 40) ? "ssd" : NULL;
}

static void draw_kind(struct world *world, struct kind *kind, int largest, int longest_ms)
{
    kind->size =
        chance(world, 50) ? draw_size(world, 1, 1) : draw_size(world, largest, largest / 2);
    kind->size.countable[0] = chance(world, 6) ? between(world, 1, 2) : 0;
    kind->gang = chance(world, 10) ? between(world, 2, 4) : 1;
    kind->duration_ms = between(world, 10, longest_ms);
    kind->unstarted = kind->unfinished = between(world, 1, 10);
    kind->placeable_since_ms = NEVER;
    if (chance(world, 15))
        strings_add(&kind->nodes, world->nodes[between(world, 0, world->node_count - 1)].name);
    if (chance(world, 5))
        strings_add(&kind->racks, racks[between(world, 0, 1)]);
}

static void draw_job(struct world *world, struct job *job, const struct queue_plan *plan,
                     int largest, int longest_ms)
{
    job->user = between(world, 0, USERS - 1);
    job->queue = scenario_draw_leaf(world, plan);
    job->arrival_ms = chance(world, 30) ? 0 : between(world, 0, PERIOD_MS);
    job->returns_owed = chance(world, 70);

    struct sched_submission *submission = &job->submission;
    submission->user = users[job->user];
    submission->master = chance(world, 80) ? draw_size(world, 1, 1) : draw_size(world, 3, 2);
    submission->label = chance(world, 10) ? "ssd" : NULL;
    submission->runs_once = chance(world, 30);
    submission->has_priority = true;
    submission->priority = chance(world, 20) ? between(world, -2, 2) : 0;
    job->kind_count = between(world, 1, MAX_KINDS);
    for (struct kind *kind = job->kinds; kind < job->kinds + job->kind_count; kind++) {
        draw_kind(world, kind, largest, longest_ms);
        submission->largest_task = resources_max(submission->largest_task, kind->size);
        if (kind->gang > submission->largest_gang)
            submission->largest_gang = kind->gang;
    }
}

/* One queue's AppMasters fill a single node before the other jobs arrive. */
static void draw_flood(struct world *world, const struct queue_plan *plan)
{
    world->node_count = 1;
    world->job_count = FLOOD_JOBS + 4;
    for (int i = 0; i < world->job_count; i++) {
        struct job *job = &world->jobs[i];
        draw_job(world, job, plan, 2, PERIOD_MS);
        if (i < FLOOD_JOBS) {
            job->queue = world->jobs[0].queue;
            job->arrival_ms = 0;
        }
    }
}

struct queue_plan *scenario_draw(struct world *world)
{
    world->limits = (struct sched_limits){
        .minimum = {UNIT_MB, 1},
        .maximum = {8 * UNIT_MB, 4},
        .countable_names = {"gpu"},
    };
    world->limits.locality_delay_ms = chance(world, 80) ? between(world, 1, 3000) : 0;
    world->limits.preemption = chance(world, 85);
    world->limits.warning_ms = between(world, 0, 3000);
    struct queue_plan *plan = queue_plan_new();
    draw_children(world, plan, 0, 1);
    draw_shares(world, plan);

    /* Most worlds are small and crowded; a few have more shapes than there are bits for. */
    bool is_large = chance(world, 5);
    world->node_count = is_large ? between(world, 8, MAX_NODES) : between(world, 1, 6);
    for (int i = 0; i < world->node_count; i++)
        draw_node(world, &world->nodes[i]);
    int largest = is_large ? 8 : 2 * between(world, 1, 3);
    int longest_ms = chance(world, 30) ? 90000 : 5000;
    if (world->seed % 10 == 0) {
        draw_flood(world, plan);
    } else {
        world->job_count = is_large ? MAX_JOBS : between(world, 2, 16);
        for (int i = 0; i < world->job_count; i++)
            draw_job(world, &world->jobs[i], plan, largest, longest_ms);
    }

    world->mishap_count = between(world, 0, MAX_MISHAPS);
    for (int i = 0; i < world->mishap_count; i++) {
        struct mishap *mishap = &world->mishaps[i];
        mishap->at_ms = between(world, 0, PERIOD_MS);
        mishap->kind = chance(world, 25) ? NODE_FLIPS : between(world, 0, MISHAP_KINDS - 1);
        mishap->subject = between(world, 0, 1000);
    }
    return plan;
}

#include "tests/sim/model.h"

#include <math.h>

enum {
    ANY_USER = -1
};

struct resources master_charge(const struct job *job)
{
    return resources_subtract(job->submission.master, (struct resources){0, 1});
}

struct resources need_of(const struct job *job)
{
    return resources_times(job->submission.largest_task, job->submission.largest_gang);
}

static struct resources cluster(const struct world *world)
{
    struct resources total = {0};
    for (int i = 0; i < world->node_count; i++)
        if (world->nodes[i].handle)
            total = resources_add(total, resources_times(world->nodes[i].capacity, 1));
    return total;
}

static struct resources scaled(struct resources whole, double factor)
{
    return (struct resources){(int64_t)ceil((double)whole.memory_mb * factor - 1e-6),
                              (int64_t)ceil((double)whole.vcores * factor - 1e-6)};
}

static double guaranteed_part(const struct world *world, size_t queue)
{
    const struct queue_spec *spec = &world->plan->queues[queue];
    return queue ? guaranteed_part(world, spec->parent) * spec->capacity.percent / 100 : 1;
}

static struct resources maximum(const struct world *world, size_t queue)
{
    const struct queue_spec *spec = &world->plan->queues[queue];
    if (queue == 0)
        return cluster(world);
    return scaled(maximum(world, spec->parent),
                  spec->maximum.percent > 0 ? spec->maximum.percent / 100 : 1);
}

static bool is_beneath(const struct world *world, size_t queue, size_t ancestor)
{
    while (queue > ancestor)
        queue = world->plan->queues[queue].parent;
    return queue == ancestor;
}

struct holdings {
    struct resources used, masters, once_masters, largest_need;
    int running, running_once;
};

static struct holdings holdings(const struct world *world, size_t queue, int user)
{
    struct holdings sum = {0};
    for (const struct job *job = world->jobs; job < world->jobs + world->job_count; job++)
        if (job->master && (user == ANY_USER || user == job->user) &&
            is_beneath(world, job->queue, queue)) {
            sum.used = resources_add(sum.used, resources_times(job->used, 1));
            sum.masters = resources_add(sum.masters, master_charge(job));
            sum.largest_need = resources_max(sum.largest_need, need_of(job));
            sum.running++;
            if (job->submission.runs_once) {
                sum.once_masters = resources_add(sum.once_masters, master_charge(job));
                sum.running_once++;
            }
        }
    return sum;
}

static double share_of(const struct world *world, size_t queue, struct resources used)
{
    struct resources all = cluster(world);
    return fmax((double)used.memory_mb / (double)all.memory_mb,
                (double)used.vcores / (double)all.vcores) /
           guaranteed_part(world, queue);
}

double model_queue_share(const struct world *world, size_t queue, struct resources more)
{
    return share_of(world, queue, resources_add(holdings(world, queue, ANY_USER).used, more));
}

double model_masters_share(const struct world *world, size_t queue)
{
    return share_of(world, queue, holdings(world, queue, ANY_USER).masters);
}

bool model_would_borrow_for_good(const struct world *world, const struct job *job)
{
    struct holdings held = holdings(world, job->queue, ANY_USER);
    struct resources guarantee = scaled(cluster(world), guaranteed_part(world, job->queue));
    return job->submission.runs_once && held.running_once > 0 &&
           !resources_fit(maximum(world, job->queue), guarantee) &&
           !resources_fit(resources_add(held.once_masters, master_charge(job)), guarantee);
}

/* A ceiling on what a queue, or a user in one, may hold. */
struct ceiling {
    size_t queue;
    int user;
    struct resources amount;
};

static int ceilings_above(const struct world *world, const struct job *job, struct ceiling *list)
{
    int count = 0;
    double factor = world->plan->queues[job->queue].user_limit_factor;
    if (factor > 0)
        list[count++] =
            (struct ceiling){job->queue, job->user,
                             scaled(cluster(world), guaranteed_part(world, job->queue) * factor)};
    for (size_t queue = job->queue; queue > 0; queue = world->plan->queues[queue].parent)
        if (!resources_equal(maximum(world, queue),
                             maximum(world, world->plan->queues[queue].parent)))
            list[count++] = (struct ceiling){queue, ANY_USER, maximum(world, queue)};
    return count;
}

static bool may_run_another(const struct world *world, const struct job *job)
{
    for (size_t queue = job->queue; queue > 0; queue = world->plan->queues[queue].parent) {
        const struct queue_spec *spec = &world->plan->queues[queue];
        if (!spec->max_parallel_apps && spec->max_master_fraction == 0)
            continue;
        struct holdings held = holdings(world, queue, ANY_USER);
        if (spec->max_parallel_apps && held.running >= spec->max_parallel_apps)
            return false;
        if (spec->max_master_fraction > 0 && held.running > 0 &&
            !resources_fit(resources_add(held.masters, master_charge(job)),
                           scaled(maximum(world, queue), spec->max_master_fraction)))
            return false;
    }
    return true;
}

bool model_limits_allow(const struct world *world, const struct job *job, const struct kind *kind,
                        int count)
{
    struct resources more = kind ? resources_times(kind->size, count) : master_charge(job);
    struct ceiling ceilings[MAX_QUEUES];
    for (int i = ceilings_above(world, job, ceilings); i-- > 0;) {
        struct holdings held = holdings(world, ceilings[i].queue, ceilings[i].user);
        struct resources lasting = resources_add(resources_add(held.masters, more),
                                                 resources_max(held.largest_need, need_of(job)));
        if (!resources_fit(resources_add(held.used, more), ceilings[i].amount) ||
            (!kind && !resources_fit(lasting, ceilings[i].amount)))
            return false;
    }
    return kind || (may_run_another(world, job) && !model_would_borrow_for_good(world, job));
}

bool model_node_suits(const struct node *node, const struct job *job)
{
    return node->handle && (!job->submission.label || node->label);
}

static int places(struct resources size, struct resources room, int enough)
{
    int count = 0;
    for (; count < enough && resources_fit(size, room); count++)
        room = resources_subtract(room, size);
    return count;
}

/* Can the job place its need beside `newcomer`'s AppMaster on `host`, and the others if asked? */
static bool need_fits(const struct world *world, const struct job *job, bool beside_others,
                      const struct job *newcomer, const struct node *host)
{
    int lacking = job->submission.largest_gang;
    for (const struct node *node = world->nodes; lacking && node < world->nodes + world->node_count;
         node++) {
        if (!model_node_suits(node, job))
            continue;
        struct resources room = node->capacity;
        if (beside_others)
            room = resources_subtract(room, node->masters);
        if (node == host)
            room = resources_subtract(room, master_charge(newcomer));
        lacking -= places(job->submission.largest_task, room, lacking);
    }
    return lacking == 0;
}

bool model_is_safe(const struct world *world, const struct job *job, const struct node *node)
{
    if (!need_fits(world, job, true, job, node))
        return false;
    for (const struct job *other = world->jobs; other < world->jobs + world->job_count; other++)
        if (other->master && !need_fits(world, other, true, job, node) &&
            need_fits(world, other, true, NULL, NULL))
            return false;
    return true;
}

bool model_has_room(const struct world *world, const struct job *job, const struct kind *kind)
{
    int lacking = kind ? kind->gang : 1;
    for (const struct node *node = world->nodes; lacking && node < world->nodes + world->node_count;
         node++) {
        if (!node->handle)
            continue;
        struct resources room = resources_subtract(node->capacity, node->used);
        room = resources_max(resources_subtract(room, sched_node_reserved(node->handle)),
                             (struct resources){0});
        if (!kind)
            lacking -= resources_fit(master_charge(job), room) && model_is_safe(world, job, node);
        else if (model_node_suits(node, job))
            lacking -= places(kind->size, room, lacking);
    }
    return lacking == 0;
}

bool model_can_go_on(const struct world *world, const struct job *job)
{
    struct ceiling ceilings[MAX_QUEUES];
    for (int i = ceilings_above(world, job, ceilings); i-- > 0;) {
        struct holdings held = holdings(world, ceilings[i].queue, ceilings[i].user);
        if (!resources_fit(resources_add(held.masters, need_of(job)), ceilings[i].amount))
            return false;
    }
    return need_fits(world, job, true, NULL, NULL);
}

bool model_is_feasible(const struct world *world, const struct job *job)
{
    struct ceiling ceilings[MAX_QUEUES];
    for (int i = ceilings_above(world, job, ceilings); i-- > 0;)
        if (!resources_fit(resources_add(master_charge(job), need_of(job)), ceilings[i].amount))
            return false;
    for (const struct node *node = world->nodes; node < world->nodes + world->node_count; node++)
        if (node->handle && resources_fit(master_charge(job), node->capacity) &&
            (!job->is_past_restart || node == job->master->node) &&
            need_fits(world, job, false, job, node))
            return true;
    return false;
}

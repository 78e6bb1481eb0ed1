#include "rm/scheduler/place.h"

#include <assert.h>

#include "rm/scheduler/admission.h"
#include "rm/scheduler/container.h"
#include "rm/scheduler/locality.h"
#include "rm/scheduler/state.h"

static bool can_start(const struct sched_node *node, const void *arg)
{
    const struct shape *shape = arg;
    return node_has_room(node, shape) && (!shape->key.is_master || admission_is_safe(node, shape));
}

static struct sched_node *find_node(const struct ask *ask)
{
    const struct shape *shape = ask->shape;
    struct sched_node *node = ask->preferences ? locality_find(ask) : NULL;
    if (node)
        return node;
    for (node = shape->reserved; node && node_has_room(node, shape); node = node->next_reserved)
        if (can_start(node, shape))
            return node;
    return pool_find(shape->pool, shape->key.charge, (struct node_test){can_start, shape});
}

bool place_one(struct ask *ask)
{
    struct scheduler *scheduler = ask->app->account.scheduler;
    struct shape *shape = ask->shape;
    if (!shape_is_open(shape) || (ask->preferences && locality_park(ask)))
        return false;

    for (int64_t member = 0; member < shape->key.gang; member++) {
        struct sched_node *node = find_node(ask);
        if (!node) {
            assert(shape->key.is_master); /* for a task, the count of places is exact */
            shape->inadmissible = true;
            shapes_summarise(&scheduler->shapes);
            return false;
        }
        container_grant(ask, node);
    }
    scheduler->grants++;
    shape->grants++;
    ask->last_reserved_review = 0;
    if (ask->claims)
        ask_set_claims(ask, ask->claims - 1);
    asks_refresh(ask->app);
    return true;
}

static bool may_claim(const struct ask *ask)
{
    enum obstacle obstacle = account_path_obstacle(&ask->app->account, ask->shape, NULL);
    return ask->claims && ask_is_waiting(ask) &&
           (obstacle == OBSTACLE_NONE || obstacle == OBSTACLE_HELD);
}

void place_all(struct scheduler *scheduler)
{
    struct ask *ask, *next;
    DL_FOREACH_SAFE2 (scheduler->claimants, ask, next, next_claimant) {
        while (shape_is_open(ask->shape) && may_claim(ask) && place_one(ask))
            continue;
    }
    while ((ask = asks_first_grantable(scheduler)))
        place_one(ask);
}

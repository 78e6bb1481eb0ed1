#include "rm/scheduler/reserve.h"

#include "rm/scheduler/admission.h"
#include "rm/scheduler/state.h"

enum {
    OVERDUE_AFTER_GRANTS = 4
};

/* A hold by force needs no patience, and displaces any other: without it, the room that each
 * victim left would go straight back to the victim's owner. */
static bool place_hold(struct account *account, struct hold *hold, const struct ask *ask,
                       enum recall recall)
{
    struct scheduler *scheduler = account->scheduler;
    if (recall == RECALL_FORCE) {
        if (hold->shape && !hold->queue)
            return false;
    } else {
        if (hold->shape || patience_is_lifted(&hold->patience, scheduler->now_ms))
            return false;
        patience_hold(&hold->patience, scheduler->review.number, scheduler->now_ms);
    }
    if (!account->held.shape && !account->next_master.shape)
        DL_APPEND2(scheduler->review.holding, account, prev_holding, next_holding);
    ask->shape->references++;
    shape_drop(scheduler, hold->shape);
    hold->shape = ask->shape;
    hold->queue = recall == RECALL_FORCE ? NULL : ask->app->user->queue;
    account_set_limits(account, account->limits);
    account_refresh(account);
    return true;
}

void reserve_release_holds(struct account *account)
{
    struct scheduler *scheduler = account->scheduler;
    if (!account->held.shape && !account->next_master.shape)
        return;
    DL_DELETE2(scheduler->review.holding, account, prev_holding, next_holding);
    shape_drop(scheduler, TAKE(account->held.shape));
    shape_drop(scheduler, TAKE(account->next_master.shape));
    account_set_limits(account, account->limits);
    account_refresh(account);
}

void reserve_release_all(struct scheduler *scheduler)
{
    while (scheduler->review.holding)
        reserve_release_holds(scheduler->review.holding);
    /* A shape's need comes before it in the list, so `next` outlives whatever is freed here. */
    struct shape *shape, *next;
    DL_FOREACH_SAFE (scheduler->shapes.all, shape, next) {
        shape->references++;
        while (shape->reserved)
            node_unreserve(shape->reserved);
        shape_drop(scheduler, shape);
    }
}

bool reserve_under_limits(struct ask *ask, enum recall recall)
{
    bool is_held = false;
    for (struct account *account = &ask->app->user->account; account; account = account->parent)
        if (account->limits.has_maximum)
            is_held |= place_hold(account, &account->held, ask, recall);
    return is_held;
}

/* Would it be within the limits once the tasks that run now have ended? */
static bool limits_can_open(const struct ask *ask)
{
    for (const struct account *account = &ask->app->user->account; account;
         account = account->parent)
        if (!account_permits(account, resources_add(account->masters.used, ask->shape->total)))
            return false;
    return true;
}

void reserve_next_admission(struct ask *ask, const struct account *within)
{
    struct account *account = &ask->app->account;
    while (account != within && account->parent)
        account = account->parent;
    place_hold(account, &account->next_master, ask, RECALL_FAIRNESS);
}

/* An application with a large need could watch small ones take each AppMaster's place for ever.
 * While an earlier one keeps it out, though, holding them back would only idle the cluster. */
static bool has_been_crowded_out_for_long(struct ask *ask)
{
    const struct scheduler *scheduler = ask->app->account.scheduler;
    if (!ask->crowded_out_ms)
        ask->crowded_out_ms = scheduler->now_ms;
    return scheduler->now_ms - ask->crowded_out_ms >= FIRST_PATIENCE_MS &&
           admission_allows_but_for_later_arrivals(ask);
}

static bool can_drain_for(const struct sched_node *node, const void *arg)
{
    const struct shape *shape = arg;
    return !node->is_closed &&
           (!node->reserved_for || (node->reserved_for == shape && node->reserved_by)) &&
           resources_fit(resources_add(node->reserved, shape->key.charge), node->lasting) &&
           node_suits(node, shape) &&
           !patience_is_lifted(&node->patience, node->scheduler->now_ms) &&
           (!shape->key.is_master || admission_is_safe(node, shape));
}

/* For the whole gang or not at all, so that two gangs cannot each hold half. */
static bool reserve_nodes(struct scheduler *scheduler, const struct ask *ask)
{
    struct shape *shape = ask->shape;
    struct review *review = &scheduler->review;
    size_t first = review->nodes.count;
    for (int64_t member = 0; member < shape->key.gang; member++) {
        struct sched_node *node =
            pool_closest(shape->pool, shape->key.charge, (struct node_test){can_drain_for, shape});
        if (!node) {
            while (review->nodes.count > first)
                node_unreserve_one(review->nodes.items[--review->nodes.count]);
            return false;
        }
        node_reserve(node, shape);
        node->reserved_by = ask->app->user->queue;
        pointers_add(&review->nodes, node);
        review->work += 10;
    }
    for (size_t i = first; i < review->nodes.count; i++) {
        struct sched_node *node = review->nodes.items[i];
        patience_hold(&node->patience, review->number, scheduler->now_ms);
        node->expected[RECALL_FAIRNESS] =
            resources_subtract(node->expected[RECALL_FAIRNESS], shape->key.charge);
    }
    return true;
}

static uint64_t grants_to_other_shapes(const struct ask *ask)
{
    return ask->app->account.scheduler->grants - ask->shape->grants;
}

bool reserve_for(struct ask *ask)
{
    struct scheduler *scheduler = ask->app->account.scheduler;
    struct review *review = &scheduler->review;
    const struct account *where = NULL;
    enum obstacle obstacle = account_path_obstacle(&ask->app->account, ask->shape, &where);
    if (obstacle != OBSTACLE_NONE && obstacle < OBSTACLE_MASTER_SHARE)
        return false;
    bool is_crowded_under_limit =
        obstacle == OBSTACLE_MASTER_SHARE || obstacle == OBSTACLE_DEADLOCK;
    if (ask->shape->key.is_master &&
        (is_crowded_under_limit || !admission_is_possible(scheduler, ask->shape))) {
        if (has_been_crowded_out_for_long(ask))
            reserve_next_admission(ask, is_crowded_under_limit ? where : NULL);
        return false;
    }
    if (!shape_has_room(ask->shape, ROOM_LASTING) || !limits_can_open(ask))
        return false;

    bool is_held = reserve_under_limits(ask, RECALL_FAIRNESS);
    if (obstacle == OBSTACLE_NONE && review->reservations_left > 0 && reserve_nodes(scheduler, ask))
        review->reservations_left--;
    else if (!is_held)
        return false;
    if (ask->last_reserved_review == 0 || ask->last_reserved_review + 1 < review->number)
        ask->grants_before_reserving = grants_to_other_shapes(ask);
    ask->last_reserved_review = review->number;
    return true;
}

bool reserve_is_overdue(const struct ask *ask)
{
    const struct scheduler *scheduler = ask->app->account.scheduler;
    if (ask->has_evicted)
        return true;
    return ask->last_reserved_review > 0 &&
           ask->last_reserved_review + 1 >= scheduler->review.number &&
           grants_to_other_shapes(ask) - ask->grants_before_reserving >= OVERDUE_AFTER_GRANTS;
}

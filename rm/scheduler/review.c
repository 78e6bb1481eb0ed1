#include "rm/scheduler/review.h"

#include "rm/scheduler/place.h"
#include "rm/scheduler/reserve.h"
#include "rm/scheduler/state.h"
#include "rm/scheduler/victims.h"

enum {
    WORK_PER_MS = 1000, /* a step of work is about 50 ns, so this is a twentieth of the time */
    WORK_PER_REQUEST = 20,
    RECHECK_MS = 1000, /* while anyone waits, since patience runs out without an event */
    NODES_PER_RESERVATION = 16,
    CONTAINERS_PER_RECALL = 10,
    MIN_RECALLS = 256,
};

void pointers_add(struct pointers *list, void *item)
{
    if (list->count == list->capacity) {
        list->capacity = list->capacity ? 2 * list->capacity : 16;
        list->items = xreallocarray(list->items, list->capacity, sizeof *list->items);
    }
    list->items[list->count++] = item;
}

void review_clear(struct review *review)
{
    free(review->asks.items);
    free(review->victims.items);
    free(review->nodes.items);
}

static void remember(struct review *review, struct ask *ask)
{
    if (!ask->promised && !ask->is_set_aside)
        pointers_add(&review->asks, ask);
}

static void add_promised(struct ask *ask, int64_t containers)
{
    struct resources amount = resources_times(ask->shape->key.charge, containers);
    ask->promised += containers;
    for (struct account *account = &ask->app->account; account; account = account->parent)
        account->promised = resources_add(account->promised, amount);
    asks_refresh(ask->app);
}

static void promise(struct review *review, struct ask *ask)
{
    remember(review, ask);
    add_promised(ask, ask->shape->key.gang);
}

/* What fails for one application fails for its user's later ones, which have less right. */
static void set_aside(struct scheduler *scheduler, struct ask *ask)
{
    remember(&scheduler->review, ask);
    ask->is_set_aside = true;
    if (shape_has_own_bit(&scheduler->shapes, ask->shape))
        ask->app->user->account.set_aside |= ask->shape->bit;
    asks_refresh(ask->app);
}

static shape_set feasible_shapes(const struct shapes *shapes)
{
    shape_set feasible = 0;
    const struct shape *shape;
    DL_FOREACH (shapes->all, shape)
        if (shape_is_feasible(shape))
            feasible |= shape->bit;
    return feasible;
}

/* Claims are planned afresh, but for those of asks that have been overtaken too often. */
static void renew_claims(struct scheduler *scheduler)
{
    struct ask *ask, *next;
    DL_FOREACH_SAFE2 (scheduler->claimants, ask, next, next_claimant) {
        bool is_kept = reserve_is_overdue(ask) && ask_is_waiting(ask) && reserve_for(ask);
        if (is_kept)
            promise(&scheduler->review, ask);
        ask_set_claims(ask, is_kept);
    }
}

static void plan_for(struct scheduler *scheduler, struct ask *ask)
{
    enum obstacle obstacle = account_path_obstacle(&ask->app->account, ask->shape, NULL);
    if (obstacle == OBSTACLE_NONE && (place_one(ask) || ask->is_parked))
        return;

    enum recall recall = victims_make_room(ask);
    if (recall != RECALL_NONE)
        reserve_under_limits(ask);
    else if (!reserve_for(ask)) {
        set_aside(scheduler, ask);
        return;
    }
    if (recall == RECALL_FORCE)
        ask_set_claims(ask, ask->claims + 1);
    else if (recall == RECALL_NONE && reserve_is_overdue(ask) && !ask->claims)
        ask_set_claims(ask, 1);
    promise(&scheduler->review, ask);
}

static void withdraw_promises(struct review *review)
{
    for (size_t i = 0; i < review->asks.count; i++) {
        struct ask *ask = review->asks.items[i];
        ask->is_set_aside = false;
        ask->app->user->account.set_aside = 0;
        add_promised(ask, -ask->promised);
    }
    review->work += (int64_t)review->asks.count * WORK_PER_REQUEST;
    review->asks.count = 0;
}

int64_t review_if_due(struct scheduler *scheduler)
{
    struct review *review = &scheduler->review;
    if (scheduler->now_ms < review->due_ms)
        return review->due_ms;

    const struct account *root = &queues_root(&scheduler->queues)->account;
    review->number++;
    review->work = 0;
    review->has_evicted = false;
    review->reservations_left = 1 + scheduler->nodes.everywhere.node_count / NODES_PER_RESERVATION;
    review->recalls_left = MIN_RECALLS + root->tasks / CONTAINERS_PER_RECALL;

    reserve_release_all(scheduler);
    if (review->is_unsettled)
        review->is_unsettled = victims_settle(scheduler);
    renew_claims(scheduler);
    shape_set feasible = feasible_shapes(&scheduler->shapes);
    for (struct ask *ask; (ask = asks_first_feasible(scheduler, feasible));) {
        plan_for(scheduler, ask);
        review->work += WORK_PER_REQUEST;
    }
    bool is_anyone_waiting = review->asks.count > 0;
    withdraw_promises(review);
    int64_t next_ms = victims_notify(scheduler);

    review->due_ms = scheduler->now_ms + review->work / WORK_PER_MS;
    if (is_anyone_waiting && next_ms > scheduler->now_ms + RECHECK_MS)
        next_ms = scheduler->now_ms + RECHECK_MS;
    return next_ms > review->due_ms ? next_ms : review->due_ms;
}

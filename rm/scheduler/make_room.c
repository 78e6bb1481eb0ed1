#include "rm/scheduler/make_room.h"

#include "rm/scheduler/admission.h"
#include "rm/scheduler/evict.h"
#include "rm/scheduler/right.h"
#include "rm/scheduler/state.h"
#include "rm/scheduler/victims.h"

enum {
    TRIES_FOR_FAIRNESS = 16,
    TRIES_FOR_GUARANTEE = 1024,
    RECENT_NODES = 16,
};

/* One search for the victims of one grant. */
struct attempt {
    struct scheduler *scheduler;
    const struct ask *ask;
    enum recall recall;
    bool takes_masters;
    int tries_left;
    const struct account *over_limit; /* where victims are wanted; NULL when it is on a node */
};

static bool may_take(const struct attempt *attempt, const struct sched_container *container)
{
    attempt->scheduler->review.work++;
    if (container->is_taken[attempt->recall] || container->app == attempt->ask->app)
        return false;
    if (container->was_preempted)
        return true;
    if (container_is_master(container) && !attempt->takes_masters)
        return false;
    return attempt->recall == RECALL_FORCE ? right_by_guarantee(attempt->ask, container)
                                           : right_by_fairness(attempt->ask, container);
}

static bool eases(const struct sched_container *container, struct resources wanted,
                  struct resources room)
{
    struct resources lack = resources_subtract(wanted, room);
    bool helps = (lack.memory_mb > 0 && container->charge.memory_mb > 0) ||
                 (lack.vcores > 0 && container->charge.vcores > 0);
    for (int kind = 0; kind < COUNTABLE_KINDS; kind++)
        helps |= lack.countable[kind] > 0 && container->charge.countable[kind] > 0;
    return helps;
}

/* A guarantee overrides what other queues have reserved without force, but not its own. */
static bool overrides_reservation(const struct attempt *attempt, const struct sched_node *node)
{
    return attempt->recall == RECALL_FORCE && node->reserved_by &&
           node->reserved_by != attempt->ask->app->user->queue;
}

static struct resources expected_room(const struct attempt *attempt, const struct sched_node *node)
{
    struct resources room = resources_add(node->free, node->expected[attempt->recall]);
    bool is_outside_ledger = attempt->recall == RECALL_FORCE && node->reserved_by;
    return is_outside_ledger && !overrides_reservation(attempt, node)
               ? resources_subtract(room, node->reserved)
               : room;
}

static void expect(const struct attempt *attempt, struct sched_node *node, struct resources change)
{
    for (enum recall ledger = 0; ledger <= attempt->recall; ledger++)
        node->expected[ledger] = resources_add(node->expected[ledger], change);
}

static void take_if_it_helps(const struct attempt *attempt, struct sched_container *container)
{
    if (eases(container, attempt->ask->shape->key.charge,
              expected_room(attempt, container->node)) &&
        may_take(attempt, container))
        victims_take(container, attempt->recall);
}

static bool could_host(const struct sched_node *node, const void *arg)
{
    const struct attempt *attempt = arg;
    const struct shape *shape = attempt->ask->shape;
    return node->last_attempt != attempt->scheduler->review.attempts && node_suits(node, shape) &&
           resources_fit(shape->key.charge, node->capacity) &&
           (attempt->recall == RECALL_FORCE ||
            !patience_is_lifted(&node->patience, attempt->scheduler->now_ms)) &&
           (!shape->key.is_master || admission_is_safe(node, shape));
}

static bool will_have_room(const struct sched_node *node, const void *arg)
{
    const struct attempt *attempt = arg;
    return resources_fit(attempt->ask->shape->key.charge, expected_room(attempt, node)) &&
           could_host(node, attempt);
}

static void promise_node(const struct attempt *attempt, struct sched_node *node)
{
    expect(attempt, node, resources_negate(attempt->ask->shape->key.charge));
    pointers_add(&attempt->scheduler->review.nodes, node);
}

/* A large victim may have made the smaller ones before it needless. */
static void spare_needless(const struct attempt *attempt, struct sched_node *node, size_t first)
{
    struct review *review = &attempt->scheduler->review;
    for (size_t i = review->victims.count; i-- > first;) {
        const struct sched_container *victim = review->victims.items[i];
        if (resources_fit(resources_add(attempt->ask->shape->key.charge, victim->charge),
                          expected_room(attempt, node)))
            victims_spare(review, i);
    }
}

/* Takes earlier victims there, then `candidate`, then the youngest tasks, then AppMasters. */
static void take_in_order(const struct attempt *attempt, struct sched_container *candidate)
{
    for (int pass = 0; pass < 3; pass++) {
        if (pass == 1 && !container_is_master(candidate))
            take_if_it_helps(attempt, candidate);
        struct sched_container *container;
        LIST_FOREACH (container, &candidate->node->containers, on_node)
            if (pass == (container->is_earmarked ? 0 : 1 + container_is_master(container)))
                take_if_it_helps(attempt, container);
    }
}

/* Small victims can use up the right to take any, where one large one would have been enough. */
static bool take_one_that_is_enough(const struct attempt *attempt, struct sched_node *node)
{
    struct sched_container *container;
    LIST_FOREACH (container, &node->containers, on_node)
        if (resources_fit(attempt->ask->shape->key.charge,
                          resources_add(expected_room(attempt, node), container->charge)) &&
            may_take(attempt, container)) {
            victims_take(container, attempt->recall);
            return true;
        }
    return false;
}

static bool clear_node_of(struct attempt *attempt, struct sched_container *candidate)
{
    struct sched_node *node = candidate->node;
    if (!could_host(node, attempt))
        return false;
    struct review *review = &attempt->scheduler->review;
    size_t first = review->victims.count;
    take_in_order(attempt, candidate);
    if (!will_have_room(node, attempt)) {
        victims_spare_since(review, first);
        if (!take_one_that_is_enough(attempt, node)) {
            node->last_attempt = review->attempts;
            attempt->tries_left--;
            return false;
        }
    }
    spare_needless(attempt, node, first);
    promise_node(attempt, node);
    return true;
}

static struct resources wanted_under(const struct attempt *attempt, const struct account *account)
{
    return resources_add(account_projected(account, attempt->recall), attempt->ask->shape->total);
}

/* Returns whether the search is over. */
static bool try_candidate(struct attempt *attempt, struct sched_container *candidate)
{
    const struct account *account = attempt->over_limit;
    if (!account)
        return clear_node_of(attempt, candidate);
    if (account_is_within(&candidate->app->account, account) &&
        eases(candidate, resources_times(wanted_under(attempt, account), 1),
              account->limits.maximum))
        victims_take(candidate, attempt->recall);
    return account_permits(account, wanted_under(attempt, account));
}

enum search {
    SEARCH_ON,
    SEARCH_REFUSED, /* the likeliest candidate here may not be taken, so the rest are left */
    SEARCH_DONE,
};

static enum search search_app(struct attempt *attempt, struct sched_app *app)
{
    if (attempt->takes_masters)
        return app->master && may_take(attempt, app->master) && try_candidate(attempt, app->master)
                   ? SEARCH_DONE
                   : SEARCH_ON;

    uint64_t review = attempt->scheduler->review.number;
    if (app->review != review)
        app->youngest_untaken[RECALL_FAIRNESS] = app->youngest_untaken[RECALL_FORCE] =
            LIST_FIRST(&app->tasks);
    app->review = review;
    struct sched_container **first = &app->youngest_untaken[attempt->recall];
    while (*first && (*first)->is_taken[attempt->recall])
        *first = LIST_NEXT(*first, of_app);
    for (struct sched_container *task = *first; task && attempt->tries_left > 0;
         task = LIST_NEXT(task, of_app)) {
        if (task->is_taken[attempt->recall])
            continue;
        if (!may_take(attempt, task))
            return SEARCH_REFUSED;
        if (try_candidate(attempt, task))
            return SEARCH_DONE;
    }
    return SEARCH_ON;
}

/* From the back of the fair order: those who hold the most, and their youngest containers. */
static enum search search_beneath(struct attempt *attempt, struct account *account)
{
    if (account == &attempt->ask->app->account || !(account->tasks || attempt->takes_masters))
        return SEARCH_ON;
    if (account->kind == ACCOUNT_APP)
        return search_app(attempt, app_of(account));
    for (struct order_entry *entry = order_last(account->children);
         entry && attempt->tries_left > 0; entry = order_previous(entry)) {
        enum search search = search_beneath(attempt, account_of(entry));
        if (search != SEARCH_ON)
            return search;
    }
    return SEARCH_ON;
}

static bool search_borrowers(struct attempt *attempt, struct account *account)
{
    attempt->scheduler->review.work++;
    if (queue_of(account)->is_leaf)
        return right_is_borrowing(queue_of(account)) &&
               search_beneath(attempt, account) == SEARCH_DONE;
    for (struct order_entry *entry = order_last(account->children); entry;
         entry = order_previous(entry))
        if (search_borrowers(attempt, account_of(entry)))
            return true;
    return false;
}

/* Among those behind `own` in the order, after those behind its ancestors. */
static bool search_behind(struct attempt *attempt, const struct account *own)
{
    const struct account *limit = attempt->over_limit;
    if (!own->parent || own == limit)
        return false;
    if (search_behind(attempt, own->parent))
        return true;

    /* In a FIFO queue, a user who is ahead may also have an application that is behind. */
    bool is_ordered = own->kind != ACCOUNT_USER || !own->is_fifo;
    attempt->tries_left = TRIES_FOR_FAIRNESS;
    for (struct order_entry *entry = order_last(own->parent->children);
         entry && attempt->tries_left > 0 && !(is_ordered && entry == &own->entry);
         entry = order_previous(entry)) {
        enum search search =
            entry == &own->entry ? SEARCH_ON : search_beneath(attempt, account_of(entry));
        if (search == SEARCH_DONE)
            return true;
        attempt->tries_left -= search == SEARCH_REFUSED;
    }
    return false;
}

static bool search(struct attempt *attempt)
{
    struct scheduler *scheduler = attempt->scheduler;
    for (struct sched_container *earlier = scheduler->review.earmarked; earlier;
         earlier = earlier->next_earmarked)
        if (may_take(attempt, earlier) && try_candidate(attempt, earlier))
            return true;
    if (attempt->recall == RECALL_FAIRNESS)
        return search_behind(attempt, &attempt->ask->app->account);
    attempt->tries_left = TRIES_FOR_GUARANTEE;
    return search_borrowers(attempt, &queues_root(&scheduler->queues)->account);
}

static bool search_masters_last(struct attempt *attempt)
{
    for (int pass = 0; pass <= (attempt->recall == RECALL_FORCE); pass++) {
        attempt->scheduler->review.attempts++;
        attempt->takes_masters = pass == 1;
        if (search(attempt))
            return true;
    }
    return false;
}

/* Room that is free, or that victims already taken will leave over. */
static bool promise_spare_room(struct attempt *attempt)
{
    struct review *review = &attempt->scheduler->review;
    const struct shape *shape = attempt->ask->shape;
    review->attempts++;
    struct sched_node *node = NULL;
    for (size_t back = 1; back <= RECENT_NODES && !node; back++) {
        if (back <= review->nodes.count &&
            will_have_room(review->nodes.items[review->nodes.count - back], attempt))
            node = review->nodes.items[review->nodes.count - back];
        if (back <= review->victims.count) {
            const struct sched_container *victim =
                review->victims.items[review->victims.count - back];
            if (will_have_room(victim->node, attempt))
                node = victim->node;
        }
    }
    if (!node)
        node =
            pool_find(shape->pool, shape->key.charge, (struct node_test){will_have_room, attempt});
    if (node)
        promise_node(attempt, node);
    return node != NULL;
}

static bool find_victims(struct attempt *attempt)
{
    for (const struct account *account = &attempt->ask->app->user->account; account;
         account = account->parent) {
        attempt->over_limit = account;
        if (!account_permits(account, wanted_under(attempt, account)) &&
            !search_masters_last(attempt))
            return false;
    }
    attempt->over_limit = NULL;
    for (int64_t member = 0; member < attempt->ask->shape->key.gang; member++)
        if (!promise_spare_room(attempt) && !search_masters_last(attempt))
            return false;
    return true;
}

static void reserve_promised(const struct attempt *attempt, struct sched_node *node)
{
    struct shape *shape = attempt->ask->shape;
    if (attempt->recall == RECALL_FAIRNESS)
        patience_hold(&node->patience, attempt->scheduler->review.number,
                      attempt->scheduler->now_ms);
    else if (overrides_reservation(attempt, node))
        node_unreserve(node);
    if (!node->reserved_for && attempt->recall == RECALL_FAIRNESS)
        node->reserved_by = attempt->ask->app->user->queue;
    if (!node->reserved_for || node->reserved_for == shape)
        node_reserve(node, shape);
}

static bool take_victims(struct ask *ask, enum recall recall)
{
    struct attempt attempt = {ask->app->account.scheduler, ask, recall};
    struct review *review = &attempt.scheduler->review;
    size_t first_victim = review->victims.count, first_node = review->nodes.count;
    if (find_victims(&attempt)) {
        victims_confirm_since(review, first_victim);
        for (size_t i = first_node; i < review->nodes.count; i++)
            reserve_promised(&attempt, review->nodes.items[i]);
        return true;
    }
    victims_spare_since(review, first_victim);
    while (review->nodes.count > first_node)
        expect(&attempt, review->nodes.items[--review->nodes.count], ask->shape->key.charge);
    return false;
}

/* A guarantee overrides what other queues hold under a limit, but not its own. */
static bool overrides_holds(const struct ask *ask)
{
    const struct queue *own = ask->app->user->queue;
    for (const struct account *account = &ask->app->account; account; account = account->parent) {
        if (account_obstacle(account, ask->shape) != OBSTACLE_HELD)
            continue;
        if (account->held.shape && account->held.queue == own)
            return false;
        if (account->next_master.shape && ask->shape->key.is_master &&
            (account->next_master.queue == own || !right_to_admission(ask)))
            return false;
    }
    return true;
}

static bool may_recall(const struct ask *ask, enum recall recall)
{
    const struct scheduler *scheduler = ask->app->account.scheduler;
    if (scheduler->review.recalls_left[recall] == 0)
        return false;
    if (recall == RECALL_FAIRNESS)
        return account_path_obstacle(&ask->app->account, ask->shape, NULL) != OBSTACLE_HELD;
    return scheduler->limits.preemption && victims_can_be_killed(scheduler) &&
           right_may_preempt(ask) && overrides_holds(ask);
}

bool make_room(struct ask *ask, enum recall recall)
{
    if (!may_recall(ask, recall))
        return false;
    bool is_made = admission_allows(ask) ? take_victims(ask, recall)
                                         : recall == RECALL_FORCE && ask->shape->key.is_master &&
                                               evict_masters_for(ask);
    ask->app->account.scheduler->review.recalls_left[recall] -= is_made;
    return is_made;
}

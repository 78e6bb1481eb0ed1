#include "rm/scheduler/victims.h"

#include "rm/scheduler/admission.h"
#include "rm/scheduler/right.h"
#include "rm/scheduler/state.h"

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

static bool can_kill(const struct scheduler *scheduler)
{
    return scheduler->listener->preempted != NULL;
}

static void count_leaving(const struct sched_container *container, struct resources amount)
{
    container->node->expected = resources_add(container->node->expected, amount);
    for (struct account *account = &container->app->account; account; account = account->parent)
        account->leaving = resources_add(account->leaving, amount);
}

/* Ranks are left as they are, so that a walk through the order can go on. */
static void take(struct sched_container *container, enum recall recall)
{
    container->recall = recall;
    count_leaving(container, container->charge);
    pointers_add(&container->node->scheduler->review.victims, container);
}

static void spare(struct sched_container *container)
{
    container->recall = RECALL_NONE;
    container->app->review = 0;
    count_leaving(container, resources_subtract((struct resources){0}, container->charge));
}

static void spare_since(struct review *review, size_t first)
{
    while (review->victims.count > first)
        spare(review->victims.items[--review->victims.count]);
}

void victims_forget(struct sched_container *container)
{
    DL_DELETE2(container->node->scheduler->review.earmarked, container, prev_earmarked,
               next_earmarked);
    container->is_earmarked = false;
}

/* Makes it final for this review. */
static void confirm_since(struct review *review, size_t first)
{
    for (size_t i = first; i < review->victims.count; i++) {
        struct sched_container *container = review->victims.items[i];
        if (container->is_earmarked)
            victims_forget(container);
        account_refresh(&container->app->account);
        review->work += 10;
    }
}

static bool may_take(const struct attempt *attempt, const struct sched_container *container)
{
    attempt->scheduler->review.work++;
    if (container->recall != RECALL_NONE || container->app == attempt->ask->app)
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

/* A guarantee overrides another queue's reservation that only waits for containers to end. */
static bool overrides_draining(const struct attempt *attempt, const struct sched_node *node)
{
    return attempt->recall == RECALL_FORCE && node->draining_for != attempt->ask->app->user->queue;
}

static struct resources expected_room(const struct attempt *attempt, const struct sched_node *node)
{
    struct resources room = resources_add(node->free, node->expected);
    return node->draining_for && !overrides_draining(attempt, node)
               ? resources_subtract(room, node->reserved)
               : room;
}

static void take_if_it_helps(const struct attempt *attempt, struct sched_container *container)
{
    if (eases(container, attempt->ask->shape->key.charge,
              expected_room(attempt, container->node)) &&
        may_take(attempt, container))
        take(container, attempt->recall);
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
    node->expected = resources_subtract(node->expected, attempt->ask->shape->key.charge);
    pointers_add(&attempt->scheduler->review.nodes, node);
}

/* Takes earlier victims there, then `candidate`, then the youngest tasks, then AppMasters. */
static bool clear_node_of(struct attempt *attempt, struct sched_container *candidate)
{
    struct sched_node *node = candidate->node;
    if (!could_host(node, attempt))
        return false;
    struct review *review = &attempt->scheduler->review;
    size_t first = review->victims.count;
    for (int pass = 0; pass < 3; pass++) {
        if (pass == 1 && !container_is_master(candidate))
            take_if_it_helps(attempt, candidate);
        for (struct sched_container *container = node->containers; container;
             container = container->next_on_node)
            if (pass == (container->is_earmarked ? 0 : 1 + container_is_master(container)))
                take_if_it_helps(attempt, container);
    }
    if (will_have_room(node, attempt)) {
        promise_node(attempt, node);
        return true;
    }
    spare_since(review, first);
    node->last_attempt = review->attempts;
    attempt->tries_left--;
    return false;
}

static struct resources wanted_under(const struct attempt *attempt, const struct account *account)
{
    return resources_add(account_projected(account), attempt->ask->shape->total);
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
        take(candidate, attempt->recall);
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
    struct sched_container *task = app->review == review ? app->youngest_untaken : app->tasks;
    while (task && task->recall != RECALL_NONE)
        task = task->next;
    app->review = review;
    app->youngest_untaken = task;
    for (; task && attempt->tries_left > 0; task = task->next) {
        if (task->recall != RECALL_NONE)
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
    else if (node->draining_for && overrides_draining(attempt, node))
        node_unreserve(node);
    if (!node->reserved_for || (node->reserved_for == shape && !node->draining_for))
        node_reserve(node, shape);
}

static bool make_room_by(struct ask *ask, enum recall recall)
{
    struct attempt attempt = {ask->app->account.scheduler, ask, recall};
    struct review *review = &attempt.scheduler->review;
    size_t first_victim = review->victims.count, first_node = review->nodes.count;
    if (find_victims(&attempt)) {
        confirm_since(review, first_victim);
        for (size_t i = first_node; i < review->nodes.count; i++)
            reserve_promised(&attempt, review->nodes.items[i]);
        return true;
    }
    spare_since(review, first_victim);
    while (review->nodes.count > first_node) {
        struct sched_node *node = review->nodes.items[--review->nodes.count];
        node->expected = resources_add(node->expected, ask->shape->key.charge);
    }
    return false;
}

static bool is_admissible(const struct ask *ask)
{
    enum obstacle obstacle = account_path_obstacle(&ask->app->account, ask->shape, NULL);
    return (obstacle == OBSTACLE_NONE || obstacle >= OBSTACLE_MAXIMUM) &&
           (!ask->shape->key.is_master ||
            admission_is_possible(ask->app->account.scheduler, ask->shape));
}

/* Victims' AppMasters are counted out only while it is being decided whether more must go. */
static void readmit_since(struct review *review, size_t first)
{
    for (size_t i = first; i < review->victims.count; i++)
        admission_enter(((struct sched_container *)review->victims.items[i])->app);
}

static bool crowds_others_out(const struct queue *queue)
{
    const struct account_masters *masters = &queue->account.masters;
    struct resources lasting = resources_add(masters->used, masters->largest_need);
    return !queue->spec->disable_preemption &&
           account_share(&queue->account, &lasting) > 1 + SHARE_TOLERANCE;
}

/* A queue may have borrowed for AppMasters, leaving another unable to start even one. */
static bool evict_masters_for(struct ask *ask)
{
    struct scheduler *scheduler = ask->app->account.scheduler;
    struct review *review = &scheduler->review;
    const struct shape *need = ask->shape->key.need;
    const struct account *where = NULL;
    enum obstacle obstacle = account_path_obstacle(&ask->app->account, ask->shape, &where);
    const struct queue *own = ask->app->user->queue;
    if (review->has_evicted ||
        !right_is_guaranteed(ask, need ? need->total : (struct resources){0}) ||
        (obstacle != OBSTACLE_NONE && obstacle < OBSTACLE_DEADLOCK))
        return false;

    size_t first = review->victims.count;
    bool is_enough = false;
    for (struct sched_app *app = scheduler->admitted; app && !is_enough; app = app->next_admitted) {
        review->work++;
        if (app->master->recall != RECALL_NONE || app->user->queue == own ||
            !crowds_others_out(app->user->queue) ||
            (obstacle == OBSTACLE_DEADLOCK && !account_is_within(&app->account, where)))
            continue;
        take(app->master, RECALL_FORCE);
        admission_leave(app);
        is_enough = is_admissible(ask);
        obstacle = account_path_obstacle(&ask->app->account, ask->shape, &where);
    }
    readmit_since(review, first);
    if (is_enough)
        confirm_since(review, first);
    else
        spare_since(review, first);
    return review->has_evicted = is_enough;
}

static bool is_held_back_by_own_queue(const struct ask *ask)
{
    const struct queue *own = ask->app->user->queue;
    for (const struct account *account = &ask->app->account; account; account = account->parent) {
        const struct hold *holds[] = {&account->held, &account->next_master};
        for (size_t i = 0; i < COUNT_OF(holds); i++)
            if (holds[i]->shape && holds[i]->queue == own &&
                account_obstacle(account, ask->shape) == OBSTACLE_HELD)
                return true;
    }
    return false;
}

enum recall victims_make_room(struct ask *ask)
{
    struct scheduler *scheduler = ask->app->account.scheduler;
    if (scheduler->review.recalls_left == 0 || is_held_back_by_own_queue(ask))
        return RECALL_NONE;
    bool may_force = scheduler->limits.preemption && can_kill(scheduler) && right_may_preempt(ask);
    enum recall recall = RECALL_NONE;
    if (!is_admissible(ask)) {
        if (may_force && ask->shape->key.is_master && evict_masters_for(ask))
            recall = RECALL_FORCE;
    } else if (may_force && make_room_by(ask, RECALL_FORCE)) {
        recall = RECALL_FORCE;
    } else if (account_path_obstacle(&ask->app->account, ask->shape, NULL) != OBSTACLE_HELD &&
               make_room_by(ask, RECALL_FAIRNESS)) {
        recall = RECALL_FAIRNESS;
    }
    scheduler->review.recalls_left -= recall != RECALL_NONE;
    return recall;
}

/* Such an application goes back to wait for admission, the youngest first. One that fits nowhere
 * is left alone, in case its node returns, until someone else is waiting. */
static bool evict_the_stuck(struct scheduler *scheduler)
{
    struct review *review = &scheduler->review;
    struct sched_totals totals = scheduler_totals(scheduler);
    size_t first = review->victims.count;
    bool is_any_stuck = false;
    for (struct sched_app *app = scheduler->admitted; app; app = app->next_admitted) {
        review->work++;
        if (!admission_is_broken(app))
            continue;
        is_any_stuck = true;
        int64_t wanted = 0;
        for (const struct ask *ask = app->asks; ask; ask = ask->next)
            wanted += ask->wanted;
        if (can_kill(scheduler) && !app->tasks && wanted > 0 &&
            (shape_is_feasible(app->need) || totals.pending_containers > wanted)) {
            take(app->master, RECALL_FORCE);
            admission_leave(app);
        }
    }
    readmit_since(review, first);
    confirm_since(review, first);
    return is_any_stuck;
}

static void recall_excess_of(struct account *over, struct account *account)
{
    for (struct order_entry *entry = order_last(account->children); entry;
         entry = order_previous(entry))
        recall_excess_of(over, account_of(entry));
    if (account->kind != ACCOUNT_APP)
        return;
    for (struct sched_container *task = app_of(account)->tasks;
         task && !account_permits(over, account_projected(over)); task = task->next)
        if (task->recall == RECALL_NONE)
            take(task, RECALL_FAIRNESS);
}

/* Reused containers would otherwise stay over a lowered maximum until their job ends. */
static bool recall_excess(struct account *account)
{
    bool is_over = !account_permits(account, account->used);
    if (account->kind == ACCOUNT_QUEUE)
        for (struct order_entry *entry = order_last(account->children); entry;
             entry = order_previous(entry))
            is_over |= recall_excess(account_of(entry));
    if (!account_permits(account, account_projected(account)))
        recall_excess_of(account, account);
    return is_over;
}

bool victims_settle(struct scheduler *scheduler)
{
    bool is_any_over = recall_excess(&queues_root(&scheduler->queues)->account);
    confirm_since(&scheduler->review, 0);
    return evict_the_stuck(scheduler) || is_any_over;
}

/* Returns its deadline, or INT64_MAX. */
static int64_t notify(struct scheduler *scheduler, struct sched_container *victim)
{
    const struct sched_listener *listener = scheduler->listener;
    if (!victim->was_owed && !container_is_master(victim)) {
        victim->was_owed = true;
        listener->owed(listener->arg, victim->owner);
    }
    if (victim->was_preempted)
        return INT64_MAX;
    if (victim->recall != RECALL_FORCE) {
        victim->was_warned = false;
        return INT64_MAX;
    }
    if (!victim->was_warned) {
        victim->was_warned = true;
        victim->deadline_ms = scheduler->now_ms + scheduler->limits.warning_ms;
        if (listener->warned)
            listener->warned(listener->arg, victim->owner, victim->deadline_ms);
    }
    if (scheduler->now_ms < victim->deadline_ms)
        return victim->deadline_ms;
    victim->was_preempted = true;
    listener->preempted(listener->arg, victim->owner);
    return INT64_MAX;
}

int64_t victims_notify(struct scheduler *scheduler)
{
    struct review *review = &scheduler->review;
    struct sched_container *container, *next;
    DL_FOREACH_SAFE2 (review->earmarked, container, next, next_earmarked) {
        if (!container->was_preempted) {
            container->was_warned = false;
            victims_forget(container);
        }
    }

    int64_t next_ms = INT64_MAX;
    for (size_t i = 0; i < review->victims.count; i++) {
        struct sched_container *victim = review->victims.items[i];
        int64_t deadline_ms = notify(scheduler, victim);
        next_ms = deadline_ms < next_ms ? deadline_ms : next_ms;
        spare(victim);
        account_refresh(&victim->app->account);
        victim->is_earmarked = true;
        DL_APPEND2(review->earmarked, victim, prev_earmarked, next_earmarked);
    }
    for (size_t i = 0; i < review->nodes.count; i++)
        ((struct sched_node *)review->nodes.items[i])->expected = (struct resources){0};
    review->victims.count = review->nodes.count = 0;
    return next_ms;
}

#include "rm/scheduler/right.h"

/* The siblings beneath which two applications' paths part. */
struct sides {
    const struct account *waiting, *holding;
};

static struct sides sides_of(const struct sched_app *waiting, const struct sched_app *holding)
{
    struct sides sides = {&waiting->account, &holding->account};
    while (!account_is_within(&holding->account, sides.waiting->parent))
        sides.waiting = sides.waiting->parent;
    while (sides.holding->parent != sides.waiting->parent)
        sides.holding = sides.holding->parent;
    return sides;
}

/* Promises do not count against a holder: they may never be kept. */
static struct resources staying(const struct account *account, enum recall ledger)
{
    return resources_subtract(account->used, account->leaving[ledger]);
}

static struct resources without(const struct account *account,
                                const struct sched_container *container, enum recall ledger)
{
    return resources_subtract(staying(account, ledger), container->charge);
}

bool right_by_fairness(const struct ask *ask, const struct sched_container *container)
{
    struct sides sides = sides_of(ask->app, container->app);
    struct resources has = account_projected(sides.waiting, RECALL_FAIRNESS);
    struct resources keeps = without(sides.holding, container, RECALL_FAIRNESS);
    struct rank waiting = account_rank(sides.waiting, &has, &ask->app->account);
    struct rank holding = account_rank(sides.holding, &keeps, &container->app->account);
    /* Equals take turns only if one has nothing at all; else they would swap for ever. */
    bool has_some =
        sides.waiting->tasks > 0 || sides.waiting->promised[RECALL_FAIRNESS].memory_mb > 0;
    bool goes_by_turns = sides.waiting->kind == ACCOUNT_QUEUE || !sides.waiting->is_fifo;
    if (has_some && goes_by_turns)
        holding.turn = 0;
    return rank_before(waiting, holding);
}

static bool is_above_guarantee(const struct account *account, struct resources amount)
{
    return account_share(account, &amount) > 1 + SHARE_TOLERANCE;
}

static bool is_below_guarantee(const struct account *account, struct resources amount)
{
    return account_share(account, &amount) < 1 - SHARE_TOLERANCE;
}

static bool is_short(const struct account *account)
{
    return queue_of(account)->guaranteed_mb > 0 &&
           is_below_guarantee(account,
                              resources_add(account->used, account->promised[RECALL_FORCE]));
}

static bool is_guaranteed(const struct ask *ask, struct resources more)
{
    const struct account *leaf = &ask->app->user->queue->account;
    struct resources wanted = resources_add(ask->shape->total, more);
    return !is_above_guarantee(
        leaf, resources_add(resources_add(leaf->used, leaf->promised[RECALL_FORCE]), wanted));
}

bool right_to_admission(const struct ask *master)
{
    const struct shape *need = master->shape->key.need;
    return is_guaranteed(master, need ? need->total : (struct resources){0});
}

bool right_is_borrowing(const struct queue *leaf)
{
    return !leaf->spec->disable_preemption &&
           is_above_guarantee(&leaf->account, staying(&leaf->account, RECALL_FORCE));
}

bool right_may_preempt(const struct ask *ask)
{
    for (const struct account *account = &ask->app->user->queue->account; account->parent;
         account = account->parent)
        if (is_short(account))
            return true;
    return is_guaranteed(ask, (struct resources){0});
}

bool right_by_guarantee(const struct ask *ask, const struct sched_container *container)
{
    const struct queue *holder = container->app->user->queue;
    if (holder == ask->app->user->queue || !right_is_borrowing(holder) ||
        (container_is_master(container) && sched_app_is_past_restart(container->app)))
        return false;
    if (is_guaranteed(ask, (struct resources){0}))
        return true;

    /* A request that goes past its own queue's guarantee may take only what is purely borrowed. */
    struct sides sides = sides_of(ask->app, container->app);
    return !container_is_master(container) && is_short(sides.waiting) &&
           !is_below_guarantee(sides.holding, without(sides.holding, container, RECALL_FORCE)) &&
           !is_below_guarantee(&holder->account,
                               without(&holder->account, container, RECALL_FORCE));
}

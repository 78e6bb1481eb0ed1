#include "rm/scheduler/evict.h"

#include "rm/scheduler/admission.h"
#include "rm/scheduler/right.h"
#include "rm/scheduler/state.h"
#include "rm/scheduler/victims.h"

/* Victims' AppMasters are counted out only while it is being decided whether more must go. */
static void readmit_since(struct review *review, size_t first)
{
    for (size_t i = first; i < review->victims.count; i++)
        admission_enter(((struct sched_container *)review->victims.items[i])->app);
}

/* Such an application will have no right to evict anyone in its turn. */
static bool crowds_others_out(const struct sched_app *app)
{
    const struct queue *queue = app->user->queue;
    struct resources lasting = queue->account.masters.used;
    if (app->need)
        lasting = resources_add(lasting, app->need->total);
    return right_is_borrowing(queue) &&
           account_share(&queue->account, &lasting) > 1 + SHARE_TOLERANCE;
}

bool evict_masters_for(struct ask *ask)
{
    struct scheduler *scheduler = ask->app->account.scheduler;
    struct review *review = &scheduler->review;

    const struct account *where = NULL;
    enum obstacle obstacle = account_path_obstacle(&ask->app->account, ask->shape, &where);
    const struct queue *own = ask->app->user->queue;
    if (review->has_evicted || !right_to_admission(ask) ||
        (obstacle != OBSTACLE_NONE && obstacle < OBSTACLE_DEADLOCK))
        return false;

    size_t first = review->victims.count;
    bool is_enough = false;
    for (struct sched_app *app = scheduler->admitted; app && !is_enough; app = app->next_admitted) {
        review->work++;
        if (app->master->is_taken[RECALL_FORCE] || app->user->queue == own ||
            !crowds_others_out(app) || sched_app_is_past_restart(app) ||
            (obstacle == OBSTACLE_DEADLOCK && !account_is_within(&app->account, where)))
            continue;
        victims_take(app->master, RECALL_FORCE);
        admission_leave(app);
        is_enough = admission_allows(ask);
        obstacle = account_path_obstacle(&ask->app->account, ask->shape, &where);
    }
    readmit_since(review, first);
    if (is_enough)
        victims_confirm_since(review, first);
    else
        victims_spare_since(review, first);
    ask->has_evicted |= is_enough;
    return review->has_evicted = is_enough;
}

/* Such an application goes back to wait for admission, the youngest first. One that fits nowhere
 * is left alone, in case its node returns, until another AppMaster is waiting. */
static bool evict_the_stuck(struct scheduler *scheduler)
{
    struct review *review = &scheduler->review;
    bool is_any_master_waiting =
        queues_root(&scheduler->queues)->account.entry.own[DEMAND_ALL] & scheduler->shapes.masters;
    size_t first = review->victims.count;
    bool is_any_stuck = false;
    for (struct sched_app *app = scheduler->admitted; app; app = app->next_admitted) {
        review->work++;
        if (!admission_is_broken(app))
            continue;
        is_any_stuck = true;

        if (victims_can_be_killed(scheduler) && LIST_EMPTY(&app->tasks) && app->account.asked &&
            (shape_is_feasible(app->need) || is_any_master_waiting)) {
            victims_take(app->master, RECALL_FORCE);
            admission_leave(app);
        }
    }
    readmit_since(review, first);
    victims_confirm_since(review, first);
    return is_any_stuck;
}

static void recall_excess_of(struct account *over, struct account *account)
{
    for (struct order_entry *entry = order_last(account->children); entry;
         entry = order_previous(entry))
        recall_excess_of(over, account_of(entry));
    if (account->kind != ACCOUNT_APP)
        return;
    for (struct sched_container *task = LIST_FIRST(&app_of(account)->tasks);
         task && !account_permits(over, account_projected(over, RECALL_FAIRNESS));
         task = LIST_NEXT(task, of_app))
        if (!task->is_taken[RECALL_FAIRNESS])
            victims_take(task, RECALL_FAIRNESS);
}

/* Reused containers would otherwise stay over a lowered maximum until their job ends. */
static bool recall_excess(struct account *account)
{
    bool is_over = !account_permits(account, account->used);
    if (account->kind == ACCOUNT_QUEUE)
        for (struct order_entry *entry = order_last(account->children); entry;
             entry = order_previous(entry))
            is_over |= recall_excess(account_of(entry));
    if (!account_permits(account, account_projected(account, RECALL_FAIRNESS)))
        recall_excess_of(account, account);
    return is_over;
}

bool evict_after_change(struct scheduler *scheduler)
{
    bool is_any_over = recall_excess(&queues_root(&scheduler->queues)->account);
    victims_confirm_since(&scheduler->review, 0);
    return evict_the_stuck(scheduler) || is_any_over;
}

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

/* The account that keeps it from its next task, if it has none running. */
static const struct account *stuck_at(const struct sched_app *app)
{
    app->account.scheduler->review.work++;
    return LIST_EMPTY(&app->tasks) && app->account.asked ? admission_broken_at(app) : NULL;
}

static bool is_master_waiting_within(const struct account *account)
{
    const struct shape *shape;
    DL_FOREACH (account->scheduler->shapes.all, shape)
        if (shape->key.is_master && (shape->bit & account->entry.own[DEMAND_ALL]) &&
            shape_is_feasible(shape))
            return true;
    return false;
}

/* Can nothing within the account go on, while something could if AppMasters left it? */
static bool is_deadlocked(const struct account *account, bool keeps_masters_out)
{
    bool would_help = keeps_masters_out && is_master_waiting_within(account);
    for (const struct sched_app *app = account->scheduler->admitted; app;
         app = app->next_admitted) {
        if (app->master->is_taken[RECALL_FORCE] || !account_is_within(&app->account, account))
            continue;
        const struct account *where = stuck_at(app);
        if (!where)
            return false;
        would_help = would_help || (where == account && !admission_is_broken_alone(app));
    }
    return would_help;
}

static bool is_in_deadlock(const struct sched_app *app, const struct account *where)
{
    for (const struct account *account = &app->user->account; account; account = account->parent)
        if ((account->is_limited || !account->parent) &&
            is_deadlocked(account, account == where || !account->parent))
            return true;
    return false;
}

/* What evicting a stuck application costs, the least first. */
enum loss {
    LOSS_RESTART,
    LOSS_OF_HOPELESS, /* it fails, but could not have gone on even alone */
    LOSS_OF_VIABLE,
    LOSS_KINDS,
};

static enum loss loss_of(const struct sched_app *app)
{
    if (!sched_app_is_past_restart(app))
        return LOSS_RESTART;
    return admission_is_broken_alone(app) ? LOSS_OF_HOPELESS : LOSS_OF_VIABLE;
}

/* One that can restart goes back to wait for admission; but if it fits nowhere it is left alone, in
 * case its node returns, until it is in someone's way. Any other would fail, so it waits for as
 * long as that can help. */
static bool must_go(const struct sched_app *app, enum loss loss)
{
    const struct account *root = &queues_root(&app->account.scheduler->queues)->account;
    const struct account *where = stuck_at(app);
    if (!where || app->master->is_taken[RECALL_FORCE] || loss_of(app) != loss)
        return false;
    return (loss == LOSS_RESTART &&
            (shape_is_feasible(app->need) || is_master_waiting_within(root))) ||
           is_in_deadlock(app, where);
}

/* The youngest go first. */
static bool evict_the_stuck(struct scheduler *scheduler)
{
    struct review *review = &scheduler->review;
    bool is_any_broken = false;
    for (const struct sched_app *app = scheduler->admitted; app && !is_any_broken;
         app = app->next_admitted) {
        review->work++;
        is_any_broken = admission_broken_at(app) != NULL;
    }
    if (!is_any_broken || !victims_can_be_killed(scheduler))
        return is_any_broken;

    size_t first = review->victims.count;
    for (enum loss loss = 0; loss < LOSS_KINDS; loss++)
        for (struct sched_app *app = scheduler->admitted; app; app = app->next_admitted)
            if (must_go(app, loss)) {
                victims_take(app->master, RECALL_FORCE);
                admission_leave(app);
            }
    readmit_since(review, first);
    victims_confirm_since(review, first);
    return true;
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

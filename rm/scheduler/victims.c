#include "rm/scheduler/victims.h"

#include <string.h>

#include "rm/scheduler/state.h"

bool victims_can_be_killed(const struct scheduler *scheduler)
{
    return scheduler->listener->preempted != NULL;
}

static void count_leaving(struct sched_container *container, enum recall ledger, bool is_leaving)
{
    if (container->is_taken[ledger] == is_leaving)
        return;
    container->is_taken[ledger] = is_leaving;
    struct resources amount = is_leaving ? container->charge : resources_negate(container->charge);
    container->node->expected[ledger] = resources_add(container->node->expected[ledger], amount);
    for (struct account *account = &container->app->account; account; account = account->parent)
        account->leaving[ledger] = resources_add(account->leaving[ledger], amount);
}

void victims_take(struct sched_container *container, enum recall recall)
{
    container->is_taken_twice = container->is_taken[RECALL_FAIRNESS];
    count_leaving(container, RECALL_FAIRNESS, true);
    count_leaving(container, RECALL_FORCE, recall == RECALL_FORCE);
    pointers_add(&container->node->scheduler->review.victims, container);
}

/* Undoes the last victims_take of the container. */
static void untake(struct sched_container *container)
{
    count_leaving(container, RECALL_FORCE, false);
    count_leaving(container, RECALL_FAIRNESS, container->is_taken_twice);
    container->is_taken_twice = false;
    container->app->review = 0;
}

void victims_spare(struct review *review, size_t index)
{
    void **victim = &review->victims.items[index];
    untake(*victim);
    memmove(victim, victim + 1, (--review->victims.count - index) * sizeof *victim);
}

void victims_spare_since(struct review *review, size_t first)
{
    while (review->victims.count > first)
        untake(review->victims.items[--review->victims.count]);
}

void victims_forget(struct sched_container *container)
{
    DL_DELETE2(container->node->scheduler->review.earmarked, container, prev_earmarked,
               next_earmarked);
    container->is_earmarked = false;
}

void victims_confirm_since(struct review *review, size_t first)
{
    for (size_t i = first; i < review->victims.count; i++) {
        struct sched_container *container = review->victims.items[i];
        if (container->is_earmarked)
            victims_forget(container);
        account_refresh(&container->app->account);
        review->work += 10;
    }
}

/* The review that took an AppMaster may have gone on to grant its first task. */
static bool has_just_passed_restart(const struct sched_container *victim)
{
    return container_is_master(victim) && sched_app_is_past_restart(victim->app) &&
           !LIST_EMPTY(&victim->app->tasks);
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
    if (!victim->is_taken[RECALL_FORCE] || has_just_passed_restart(victim)) {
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
        if (victim->is_earmarked)
            continue;
        int64_t deadline_ms = notify(scheduler, victim);
        next_ms = deadline_ms < next_ms ? deadline_ms : next_ms;
        victim->is_earmarked = true;
        DL_APPEND2(review->earmarked, victim, prev_earmarked, next_earmarked);
    }
    while (review->victims.count > 0) {
        struct sched_container *victim = review->victims.items[--review->victims.count];
        untake(victim);
        account_refresh(&victim->app->account);
    }
    return next_ms;
}

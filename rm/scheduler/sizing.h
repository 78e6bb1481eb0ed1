/* sizing.h: from the plan's percentages and the cluster's size to each account's limits and scale.
 */
#pragma once

#include "rm/scheduler/app.h"

/* After the cluster or the plan has changed. Puts every account in its new place. */
void sizing_of_all(struct scheduler *scheduler);
/* The same for one queue's users and their applications. */
void sizing_of_users(const struct queue *queue);

/* For one that is about to be attached. */
void sizing_of_user(struct user *user);
void sizing_of_app(struct sched_app *app);

struct account_limits sizing_user_limits(const struct queue *queue);
/* The part of the guarantee that a user gets under FIFO before others go first; 1 for no end. */
double sizing_user_turn(const struct queue *queue);

/* Limits are rounded up, so that a small part of a small cluster is still a whole vcore. */
struct resources sizing_round_up(double memory_mb, double vcores);

/* right.h: whether a waiting request has more right to a container's room than its holder has.
 * The rules leave no way to take the room straight back, so nobody is preempted in a circle. */
#pragma once

#include "rm/scheduler/container.h"

/* The waiting side would still be ahead in the fair order once the container had ended. */
bool right_by_fairness(const struct ask *ask, const struct sched_container *container);

/* The request's queue, or one above it, is short of its guarantee, and the holder's borrows. */
bool right_by_guarantee(const struct ask *ask, const struct sched_container *container);

/* Quick tests of each side alone, which right_by_guarantee implies. */
bool right_may_preempt(const struct ask *ask);
bool right_is_borrowing(const struct queue *leaf);

/* Would its queue be within its guarantee with this AppMaster and its application's need? */
bool right_to_admission(const struct ask *master);

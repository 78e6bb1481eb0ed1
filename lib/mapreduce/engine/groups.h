/* groups.h: a merge's records as a reducer sees them: a key, and then its values in batches.
 * A group may be of any size. Failures escape. */
#pragma once

#include "mapreduce/engine/context.h"

struct groups;

/* Borrows both. */
struct groups *groups_new(struct context *context, struct merge *merge);
void groups_free(struct groups *groups);

/* Calls `reduce` for each group, and passes over the values that it leaves unread. */
void groups_reduce(struct groups *groups, mr_reduce_fn *reduce, mr_task *task);

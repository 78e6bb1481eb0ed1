/* groups.h: a merge's records as a reducer sees them: a key, and then its values in batches.
 * A group may be of any size. Failures escape. */
#pragma once

#include "mapreduce/engine/context.h"

struct groups;

/* Borrows both. */
struct groups *groups_new(struct context *context, struct merge *merge);
void groups_free(struct groups *groups);

/* Passes over what is left of the last group. NULL if there is no other. */
mr_values *groups_next(struct groups *groups, mr_value *key);

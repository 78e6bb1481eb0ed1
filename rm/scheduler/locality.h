/* locality.h: waiting a while for a preferred node.
 *
 * An ask that could be placed, but not where it prefers, is parked: it leaves the fair order and
 * watches the nodes that it would accept. It returns when one of them gains room, or when its
 * delay ends and it accepts more: first their racks, then any node. */
#pragma once

#include "rm/scheduler/ask.h"
#include "rm/scheduler/node.h"

/* NULL if the request has no preference. */
struct preferences *locality_new(struct ask *ask, const struct sched_ask *request);
void locality_free(struct preferences *preferences);
/* The ask is satisfied, so its next wish gets a whole delay. */
void locality_reset(struct ask *ask);

/* A preferred node with room, or else one in a preferred rack; NULL if there is neither. */
struct sched_node *locality_find(const struct ask *ask);
/* Parks the ask if waiting could get it a better node than it would get now. */
bool locality_park(struct ask *ask);

/* The node has gained room, or is leaving. */
void locality_wake_watchers(struct sched_node *node);

/* Returns those whose delay is over to the order. */
void locality_wake_due(struct scheduler *scheduler);
/* When the next delay ends, or INT64_MAX. */
int64_t locality_next_ms(const struct scheduler *scheduler);

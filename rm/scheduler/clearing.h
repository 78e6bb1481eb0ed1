/* clearing.h: making room for one container on one node. */
#pragma once

#include "rm/scheduler/attempt.h"

/* These two promise a node to the attempt and add it to the review's, or else change nothing. */

/* Looks for room that is free, or that victims already taken will leave over. */
bool clearing_find_spare(struct attempt *attempt);
/* Takes what victims it needs on the candidate's node. */
bool clearing_around(struct attempt *attempt, struct sched_container *candidate);

/* Each promise ends in one of these: its room is reserved, or it is taken back. */
void clearing_confirm(const struct attempt *attempt, struct sched_node *node);
void clearing_undo(const struct attempt *attempt, struct sched_node *node);

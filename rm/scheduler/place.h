/* place.h: granting what can be granted now. This is the path that every container takes. */
#pragma once

#include "rm/scheduler/ask.h"

/* Serves claims, and then everybody in the fair order, until nothing more fits. */
void place_all(struct scheduler *scheduler);

/* Grants the ask one container, or one gang, if there is room; limits are the caller's to check.
 * It may instead find that the ask had better be parked, or that its shape is inadmissible. */
bool place_one(struct ask *ask);

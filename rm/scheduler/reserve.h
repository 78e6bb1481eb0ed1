/* reserve.h: keeping room as it falls free, so that small requests do not starve a large one.
 *
 * Room is kept for a shape, not for an ask, and only until the next review: whoever is first in
 * the fair order with that shape gets it. An ask that other shapes overtake again and again
 * while it holds a reservation is overdue, and keeps it until it is served. */
#pragma once

#include "rm/scheduler/ask.h"

/* Keeps room under its accounts' limits and, if they allow it now, on the nodes that are
 * nearest to having enough. Returns whether it got any. */
bool reserve_for(struct ask *ask);
/* Only the first of those, for an ask whose victims are recalled that way. */
bool reserve_under_limits(struct ask *ask, enum recall recall);

/* No other AppMaster starts before this one within that account, or anywhere if it is NULL. */
void reserve_next_admission(struct ask *ask, const struct account *within);

bool reserve_is_overdue(const struct ask *ask);

void reserve_release_all(struct scheduler *scheduler);
void reserve_release_holds(struct account *account);

/* evict.h: taking victims where the trouble is not one node's room. */
#pragma once

#include "rm/scheduler/ask.h"

/* A queue may have borrowed so much for AppMasters that another cannot start even one within its
 * guarantee. Takes enough of them to admit this one, or none; for one ask in each review. */
bool evict_masters_for(struct ask *ask);

/* Takes victims where a change has left an account over its maximum, or an application unable to
 * go on. Returns whether any such trouble remains. */
bool evict_after_change(struct scheduler *scheduler);

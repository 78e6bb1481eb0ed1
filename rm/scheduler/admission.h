/* admission.h: AppMasters never take the room that their tasks will need.
 *
 * Each application declares its need: its largest task or gang. The invariant is that every
 * admitted application could place its need beside all running AppMasters, on the nodes and under
 * its accounts' limits (account.h checks those), if all tasks ended. Tasks do end, so every
 * admitted application can go on. */
#pragma once

#include "rm/scheduler/ask.h"
#include "rm/scheduler/node.h"

/* Would the nodes keep the invariant with one more AppMaster of that shape on this one? */
bool admission_is_safe(const struct sched_node *node, const struct shape *master);
/* Is that so of any node, once its tasks have ended? */
bool admission_is_possible(const struct scheduler *scheduler, const struct shape *master);
/* Would it be, if no other AppMaster ran? */
bool admission_is_ever_possible(const struct scheduler *scheduler, const struct shape *master);

/* Could the ask be granted if enough tasks ended, with no AppMaster having to? */
bool admission_allows(const struct ask *ask);
/* Could it, without the AppMasters of applications that arrived after its own? */
bool admission_allows_but_for_later_arrivals(const struct ask *ask);

/* Counts the application's AppMaster in, or out. Refresh its account afterwards. */
void admission_enter(struct sched_app *app);
void admission_leave(struct sched_app *app);

/* Where a lost node or a lowered limit has broken the invariant for this admitted application: the
 * lowest such account, the root for the nodes, or NULL. */
const struct account *admission_broken_at(const struct sched_app *app);
/* Would it still be broken if no other AppMaster ran? */
bool admission_is_broken_alone(const struct sched_app *app);

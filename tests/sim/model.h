/* model.h: the rules of docs/scheduler.md, worked out by brute force from the world's own record.
 * Nothing here asks the scheduler, except for what it has reserved. */
#pragma once

#include "tests/sim/world.h"

struct resources master_charge(const struct job *job);
struct resources need_of(const struct job *job);

/* How much of its guarantee the queue's AppMasters hold. */
double model_masters_share(const struct world *world, size_t queue);
/* Would its AppMaster take those that run once, other than the first, past their guarantee? */
bool model_would_borrow_for_good(const struct world *world, const struct job *job);

/* What a leaf queue holds, with `more`, as a multiple of its guarantee. */
double model_queue_share(const struct world *world, size_t queue, struct resources more);

/* Would one more grant be within every limit above the job? `kind` is NULL for its AppMaster. */
bool model_limits_allow(const struct world *world, const struct job *job, const struct kind *kind,
                        int count);

bool model_node_suits(const struct node *node, const struct job *job);
/* Is there room now, beside what is reserved, for a gang of that kind or for the AppMaster? */
bool model_has_room(const struct world *world, const struct job *job, const struct kind *kind);

/* With this job's AppMaster there, could it and every admitted job still place their needs? */
bool model_is_safe(const struct world *world, const struct job *job, const struct node *node);
/* Can this admitted job place its need beside the AppMasters that run? */
bool model_can_go_on(const struct world *world, const struct job *job);
/* Could it run if it had the cluster to itself? */
bool model_is_feasible(const struct world *world, const struct job *job);

/* access.h: which queue a submission goes to, and who may use a queue. */
#pragma once

#include "base/error.h"
#include "queues/plan.h"

struct queue_user {
    const char *name;
    const struct strings *groups; /* the primary one first; may be NULL */
};

/* NULL unless a leaf has that name. */
const struct queue_spec *queue_find_leaf(const struct queue_plan *plan, const char *name,
                                         struct error *err);
/* The same, if it takes new applications. */
const struct queue_spec *queue_find_open(const struct queue_plan *plan, const char *name,
                                         struct error *err);

/* The same after the mappings, and only if the user may submit there. `named` may be NULL. */
const struct queue_spec *queue_choose(const struct queue_plan *plan, const char *named,
                                      struct queue_user user, struct error *err);

int queue_check_submitter(const struct queue_plan *plan, const struct queue_spec *queue,
                          struct queue_user user, struct error *err);
bool queue_is_administrator(const struct queue_plan *plan, const struct queue_spec *queue,
                            struct queue_user user);

/* If not, nobody's groups matter. */
bool queue_plan_uses_groups(const struct queue_plan *plan);

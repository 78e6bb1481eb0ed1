/* values.h: the kinds of value that queues' settings have. Each reader leaves its result alone if
 * the setting is unset, so that it can hold the default or the parent's value beforehand. */
#pragma once

#include "queues/plan.h"
#include "queues/settings.h"

int read_integer(struct queue_setting setting, int64_t min, int64_t max, int64_t *number,
                 struct error *err);
/* Sets `is_second` by which of two words it is, given as "first|second". */
int read_choice(struct queue_setting setting, const char *words, bool *is_second,
                struct error *err);

/* These two take Hadoop's -1 for no limit, and yield 0 for it. */
int read_limit(struct queue_setting setting, int64_t *limit, struct error *err);
int read_factor(struct queue_setting setting, double max, double *factor, struct error *err);

/* A percentage, or a size as in [memory=10240,vcores=4]. */
int read_capacity(struct queue_setting setting, struct queue_amount *amount, struct error *err);
int read_maximum(struct queue_setting setting, struct queue_amount *amount, struct error *err);

/* "USERS GROUPS", each a comma list; or "*". */
int read_access_list(struct queue_setting setting, struct access_list *list, struct error *err);

/* A comma list of queues' names. */
int read_queue_names(struct queue_setting setting, struct strings *names, struct error *err);
/* A comma list of u:USER:QUEUE and g:GROUP:QUEUE, for a plan that has its queues. */
int read_mappings(struct queue_setting setting, struct queue_plan *plan, struct error *err);

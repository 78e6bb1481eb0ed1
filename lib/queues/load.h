/* load.h: from capacity-scheduler.json to a plan, or to a refusal that names the key. */
#pragma once

#include "conf/conf.h"
#include "queues/plan.h"

/* From settings that are loaded already. NULL on failure. */
struct queue_plan *queue_plan_read(const struct conf *conf, struct strings *warnings,
                                   struct error *err);

/* From the site files as they are now, under whatever `conf` has from its command line. */
struct queue_plan *queue_plan_load(const struct conf *conf, struct strings *warnings,
                                   struct error *err);

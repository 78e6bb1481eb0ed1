/* enforcer.h: how this node holds containers to their size: cgroups where it can make them,
 * and otherwise polling, with pinned CPUs wherever the kernel will not cap them. */
#pragma once

#include "conf/conf.h"
#include "nm/supervision/record.h"

struct enforcer;

/* Every cgroup's name starts with `prefix`, which no other node may use. Call it before any
 * thread or child starts. NULL on failure. */
struct enforcer *enforcer_open(const struct conf *conf, const char *prefix, int64_t vcores,
                               struct error *err);
/* Puts this process's cgroup back as it was, once the containers' are gone. Accepts NULL. */
void enforcer_close(struct enforcer *enforcer);

/* "cgroup-v1", "cgroup-v2" or "polling". */
const char *enforcer_name(const struct enforcer *enforcer);

/* These three are for the loop's thread, and touch no file. */
void enforcer_assign(struct enforcer *enforcer, const char *container, struct resources size,
                     bool is_appmaster, struct confinement *confinement);
/* Counts what an earlier run of the node assigned. */
void enforcer_adopt(struct enforcer *enforcer, const struct confinement *confinement);
void enforcer_release(struct enforcer *enforcer, const struct confinement *confinement);

/* Makes the cgroups, which groups_remove removes even after a failure. Blocks, and is for one
 * thread only, as libcgroup is. */
int enforcer_apply(const struct enforcer *enforcer, const struct confinement *confinement,
                   struct error *err);

/* own_cgroup.h: where this process sits in the control group hierarchies. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"

#define CGROUP_V2 ""

struct own_cgroup {
    char *folder;
    size_t mount_length; /* that much of `folder` is where the hierarchy is mounted */
};

/* In the v1 hierarchy that has `controller`, or in that of CGROUP_V2. NULL if none is mounted. */
struct own_cgroup *own_cgroup_find(const char *controller);
struct own_cgroup *own_cgroup_copy(const struct own_cgroup *group);
/* Accepts NULL. */
void own_cgroup_free(struct own_cgroup *group);
DEFINE_AUTO(own_cgroup, own_cgroup_free)

/* The same, from the text of /proc/self/cgroup and /proc/self/mountinfo. */
struct own_cgroup *own_cgroup_parse(const char *memberships, const char *mounts,
                                    const char *controller);

/* True if `word` is among those of `list`, which commas or white space separate. */
bool cgroup_list_has(const char *list, const char *word);

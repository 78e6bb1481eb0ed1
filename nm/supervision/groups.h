/* groups.h: emptying and removing a container's cgroups, with any that it made inside them.
 * libcgroup is no help here: it moves survivors to the parent group instead of killing them. */
#pragma once

#include "nm/supervision/record.h"

/* Sends SIGKILL to every process in them, and returns how many there were. */
size_t groups_kill(const struct confinement *confinement);

/* Blocks for a moment if processes are still leaving. Absence is success. */
int groups_remove(const struct confinement *confinement, struct error *err);
int group_remove(const char *folder, struct error *err);

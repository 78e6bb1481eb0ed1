/* systemd.h: getting a cgroup of our own where systemd manages them. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

bool systemd_is_running(void);

/* Has systemd move this process into a new, delegated scope, whose name starts with `prefix`.
 * Blocks until it is there. The scope goes when its last process does. */
int systemd_enter_scope(const char *prefix, struct error *err);

/* plan.h: what the node tells a supervisor to run. It travels in memory, on the supervisor's
 * standard input, so that no token reaches a command line or the disk. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

enum {
    /* A FIFO that the supervisor alone holds open for reading. The node writes a struct outcome
     * to stop the container, and learns of the supervisor's end when the FIFO has no reader.
     * A restarted node can do both, with no pid to go stale. */
    SUPERVISOR_CONTROL_FD = 3,
    /* The log folder, locked for as long as anything may write there. */
    SUPERVISOR_LOGS_FD = 4,
};

struct plan {
    const char *node;
    const char *record; /* these two are paths */
    const char *folder;
    const char *program;
    char *const *arguments; /* both end with NULL */
    char *const *environment;
    mode_t umask;
    int64_t grace_ms; /* from SIGTERM to SIGKILL */
};

/* Returns a descriptor from which the plan can be read, or -1. */
int plan_write(const struct plan *plan, struct error *err);

/* One block, for the caller to free. NULL on failure. */
struct plan *plan_read(int fd, struct error *err);

/* failures.h: the tasks that failed for good, grouped by cause. */
#pragma once

#include "base/json.h"
#include "protocol/ranges.h"

/* Zeroed means none. */
struct failures {
    struct cause *causes; /* a table, in the order first seen */
    struct ranges indexes;
    int64_t count;
    int exit_status; /* of the lowest index, as `mr` should exit */
};

void failures_add(struct failures *failures, int64_t index, int exit_status, const char *text,
                  const char *node);
void failures_clear(struct failures *failures);

/* `unfinished` are the tasks that were stopped or never started. The caller frees it. */
char *failures_describe(const struct failures *failures, int64_t total, int64_t task_count,
                        const struct ranges *unfinished);

/* checks.h: what must hold of the scheduler. A failure names the check and the seed, and exits. */
#pragma once

#include "tests/sim/world.h"

_Noreturn void check_fail(const struct world *world, const char *check, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Before the world records them. */
void check_grant(const struct world *world, const struct sched_grant *grant,
                 const struct container *container);
void check_preemption(const struct world *world, const struct container *container);

void check_after_event(struct world *world);

/* A job that has not ended but could run, or NULL. */
const struct job *check_find_unfinished(const struct world *world);
/* Time is up: there must be none. */
void check_finished(const struct world *world);

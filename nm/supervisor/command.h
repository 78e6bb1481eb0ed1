/* command.h: starting a container's command inside its confinement. */
#pragma once

#include "nm/supervision/plan.h"
#include "nm/supervision/record.h"

/* Returns the child's pid, or -1. A child that cannot run the command says why in `failure`,
 * which must be shared memory, and exits. */
pid_t command_start(const struct plan *plan, const struct confinement *confinement,
                    struct outcome *failure, struct error *err);

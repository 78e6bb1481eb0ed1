/* spawn.h: starting a supervisor, with the descriptors that plan.h describes and no others. */
#pragma once

#include "supervision/plan.h"

/* Makes the FIFO `control_path`, and `stdout` and `stderr` in `log_folder`.
 * Returns the node's end of the FIFO, or -1. */
int spawn_supervisor(const struct plan *plan, const char *control_path, const char *log_folder,
                     struct error *err);

/* The node's end of the FIFO; -1 if no supervisor has the other. */
int supervisor_connect(const char *control_path);

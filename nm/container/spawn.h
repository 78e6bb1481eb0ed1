/* spawn.h: starting supervisors. One is kept ready, so that no container waits for it to load. */
#pragma once

#include "loop/workers.h"
#include "nm/supervision/plan.h"

struct spawner;

/* `launcher` is the one thread that may call spawner_start. */
struct spawner *spawner_new(struct workers *launcher);
/* After the launcher has finished. Waits for every child of this process. Accepts NULL. */
void spawner_free(struct spawner *spawner);

/* From the loop: has the next supervisor loaded, after what the launcher has to do now. */
void spawner_prepare(struct spawner *spawner);

/* Makes the FIFO `control_path`, and `stdout` and `stderr` in `log_folder`, and sets a supervisor
 * to work. Returns the node's end of the FIFO, or -1. */
int spawner_start(struct spawner *spawner, const struct plan *plan, const char *control_path,
                  const char *log_folder, struct error *err);

/* The node's end of the FIFO; -1 if no supervisor has the other. */
int supervisor_connect(const char *control_path);

/* attempt.h: one attempt, in a fork of its own, so that the job's code can neither bring down
 * the container nor leave anything behind for the next. */
#pragma once

#include "appmaster/task/place.h"
#include "http/client.h"

/* Reports its progress to `master`, and returns its outcome (work.h). NULL means that the
 * container must end, which lets its node say what happened. */
json_t *attempt_run(const struct place *place, const json_t *order, struct http_peer *master,
                    struct error *err);

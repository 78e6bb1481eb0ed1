/* report.h: what the client is told of the job. */
#pragma once

#include "base/json.h"

/* For the session; `arg` is the job. */
json_t *report_describe(void *arg, double *progress);

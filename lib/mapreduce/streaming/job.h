/* job.h: the job that runs users' commands as its mapper, its combiner and its reducer. */
#pragma once

#include "mapreduce/engine/builtin.h"

/* A process has one at a time, for one attempt, which it borrows. NULL on failure. Close it in
 * either case, which ends any command that still runs. */
const struct builtin_job *streaming_job_open(const struct task_attempt *attempt, struct error *err);
void streaming_job_close(void);

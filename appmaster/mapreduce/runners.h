/* runners.h: the job's containers. Each runs one attempt after another, while there are any of
 * its size. */
#pragma once

#include "appmaster/mapreduce/job.h"

struct runner {
    struct grant *grant;
    struct task *task; /* NULL once it has been told to exit */
    int64_t started_ms;
    double progress;
    bool awaits_maps; /* a reduce that has not yet been told of them all */
    struct runner *prev, *next;
};

/* For the session; `arg` is the job. */
void runners_granted(void *arg, struct grant *grant);
void runners_owed(void *arg, struct grant *grant);
void runners_ended(void *arg, struct grant *grant, const json_t *ended);

/* Its attempt is over, with this outcome (work.h). Gives it the next, if there is one. */
void runner_finished(struct job *job, struct runner *runner, const json_t *outcome);

/* Asks for the containers that the tasks now need. */
void runners_balance(struct job *job);
/* For the job's `yield` timer: reduces make way for the maps that they are waiting for. */
void runners_yield(void *arg);

void runners_forget(struct job *job);

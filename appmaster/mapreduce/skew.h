/* skew.h: whether one key or one partition held a job up. */
#pragma once

#include "base/json.h"

/* The reduce that had the most records. Zeroed means none yet. */
struct skew {
    int index;
    json_t *load; /* task_status_load */
};

/* Takes note of a reduce that has succeeded. */
void skew_note(struct skew *skew, int index, json_t *load);
void skew_clear(struct skew *skew);

/* What was hot and what would help, given the job's counters; NULL if nothing was. */
json_t *skew_describe(const struct skew *skew, const json_t *counters, int reducers);

/* builtin.h: a job that is part of the task's program. It needs no library, and may use the
 * engine's context. */
#pragma once

#include <mr/job.h>

#include "mapreduce/engine/task.h"

struct builtin_job {
    struct mr_job job; /* with nothing left to a default but `reduce` */
    /* Called before each range of a map's input, even one with no records. */
    void (*begin_range)(mr_task *task, const struct file_range *range);
    bool has_short_part_names; /* part-00000, as in Hadoop's older API */
    bool has_ranked_keys;      /* a key is a rank, which only sorts it, and then what users know */
};

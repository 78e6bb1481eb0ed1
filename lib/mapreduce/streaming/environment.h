/* environment.h: the variables that tell a command about its job, its task and its input. */
#pragma once

#include "mapreduce/engine/task.h"

/* Appends the container's own, then every setting and the task's particulars under Hadoop's names,
 * old and new, then `own` (-cmdenv). A later one replaces an earlier. */
void environment_build(const struct task_attempt *attempt, const struct strings *own,
                       struct strings *variables);

/* Sets those of the file that a mapper is about to read. */
void environment_set_input(struct strings *variables, const struct file_range *range);

/* "" if it is not set. */
const char *environment_get(const struct strings *variables, const char *name);

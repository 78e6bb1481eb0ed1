/* names.h: `mr` under the names hadoop, hdfs, mapred and yarn. */
#pragma once

#include "client/options.h"

/* Whether it was started by one of them. */
bool is_hadoop(void);

/* Turns Hadoop's command into ours, in place. Returns 1 if that is now to be run, 0 if it has been
 * answered already, or -1. */
int hadoop_translate(struct args *args, struct error *err);

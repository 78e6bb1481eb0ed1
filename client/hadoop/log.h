/* log.h: a job's progress in the words of Hadoop's client, which scripts and tools read. */
#pragma once

#include "client/hadoop/names.h"

#define HADOOP_JOB_LOGGER "mapreduce.Job"

/* "2027-01-02 17:07:31,123 LEVEL logger: message", on stderr. */
void hadoop_log(const char *level, const char *logger, const char *format, ...) PRINTF_LIKE(3, 4);

void hadoop_log_submitted(const char *id, const char *cluster_url);
/* Says nothing unless it has changed. */
void hadoop_log_progress(const json_t *view);
/* Given the final view: how it ended, and the counters. */
void hadoop_log_end(const json_t *view);

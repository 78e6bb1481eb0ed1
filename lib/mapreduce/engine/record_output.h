/* record_output.h: a SequenceFile or MapFile of a job's output. Unless the settings name its
 * classes, its first record chooses them. Failures escape. */
#pragma once

#include "mapreduce/sequence/store.h"

struct record_output;

/* `folder` is made if it is missing. `job` is the job's name. */
struct record_output *record_output_new(const char *folder, const char *name, const char *job,
                                        const struct sequence_options *options);
void record_output_free(struct record_output *output);

void record_output_write(struct record_output *output, mr_value key, mr_value value);

/* Puts it on disk, and returns its size. */
int64_t record_output_finish(struct record_output *output);

/* settings.h: what a job's settings say about SequenceFile and MapFile output. */
#pragma once

#include "mapreduce/sequence/writer.h"

/* The value of mapreduce.job.outputformat.class that asks for a format. */
const char *output_format_class(enum mr_output_format format);

/* Returns 1 and fills `options`, 0 if the output is text, or -1. A class that the settings do not
 * name is left as WRITABLE_UNSET. */
int sequence_output_options(const struct conf *conf, struct sequence_options *options,
                            struct error *err);

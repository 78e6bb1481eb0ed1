/* print.h: values as Hadoop writes them in text files. */
#pragma once

#include <mr/job.h>

#include "mapreduce/record/bytes.h"

/* Appends a value; `separator` joins the fields of a tuple, and null prints as nothing.
 * False if it is not a value that the job API can make. */
bool print_value(struct buffer *out, mr_value value, struct slice separator);

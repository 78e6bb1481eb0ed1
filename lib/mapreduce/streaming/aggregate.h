/* aggregate.h: `-reducer aggregate`, for a mapper that prints "Type:id<TAB>value".
 * A value travels as an item and a number. Failures escape. */
#pragma once

#include "mapreduce/record/bytes.h"

#define AGGREGATE_VALUE MR_TUPLE(MR_TEXT, MR_LONG)

/* Reads the value as the key's type wants it, into the two fields. The item points into `value`. */
void aggregate_parse(struct slice key, struct slice value, mr_value fields[2]);

/* Memory that is kept from key to key. Zeroed is ready. */
struct aggregator {
    struct buffer item, counts, result;
};

void aggregator_close(struct aggregator *aggregator);

/* `key` is the text within `whole_key`, under which fewer values of the same meaning go out. */
void aggregate_combine(struct aggregator *aggregator, mr_task *task, mr_value whole_key,
                       struct slice key, mr_values *values);

/* Emits the id and its result, as text. */
void aggregate_reduce(struct aggregator *aggregator, mr_task *task, struct slice key,
                      mr_values *values);

/* combiner.h: the stage between a map and its sort buffer, for a job that has a combiner.
 *
 * Records wait in batches, so that the cache misses of their look-ups overlap. Failures escape. */
#pragma once

#include "mapreduce/engine/fold.h"

struct combiner;

/* Lends `mapper` the slots that mr_emit fills without a call. Borrows it and `context`. */
struct combiner *combiner_new(struct context *context, mr_task *mapper, struct record_sink sink);
void combiner_free(struct combiner *combiner);

/* A record that mr_emit did not put in a slot, as padded encodings. */
void combiner_add(struct combiner *combiner, struct slice key, struct slice value);

/* Sends all that it holds to the sink. */
void combiner_finish(struct combiner *combiner);

/* shuffle.h: gathering one reducer's runs from the output of every map.
 *
 * Runs on this node are read in place, but for small ones. Those and the fetched ones are held in
 * memory while the budget lasts, and fetched ones then go to scratch files. */
#pragma once

#include "mapreduce/engine/context.h"

struct shuffle;

/* Borrows all three. It owns what the runs point to, so it must outlive the reading of `merge`. */
struct shuffle *shuffle_new(const struct context *context, const struct map_outputs *maps,
                            struct merge *merge);
void shuffle_free(struct shuffle *shuffle);

/* Adds every run to the merge. If a map's output is to blame for a failure, says so in the
 * task's status. */
int shuffle_run(struct shuffle *shuffle, struct error *err);

/* lookup.h: finding a key in a MapFile, through its index. */
#pragma once

#include "mapreduce/sequence/reader.h"

struct lookup;

/* Loads the index of the MapFile at `folder`. Borrows `data`, a reader of the same MapFile.
 * NULL on failure. */
struct lookup *lookup_open(const char *folder, struct sequence_reader *data, size_t limit,
                           struct error *err);
void lookup_free(struct lookup *lookup);
DEFINE_AUTO(lookup, lookup_free)

/* Moves the reader to the first record that has the key. Returns 1, 0 if none has, or -1. */
int lookup_find(struct lookup *lookup, mr_value key, struct error *err);

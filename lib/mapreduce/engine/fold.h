/* fold.h: the values that wait under one key, and the calls of the combiner that keep them few.
 *
 * While a key's values are all one number, its entry just counts them. Otherwise they gather in a
 * list, which the combiner's output replaces whenever it is full. Failures escape. */
#pragma once

#include "mapreduce/engine/context.h"
#include "mapreduce/engine/key_table.h"

enum {
    /* What the combiner cannot shrink to half of this goes on to be sorted. */
    MAX_LIST_BYTES = 16 * KIB,
};

/* Takes padded encodings. */
struct record_sink {
    void (*add)(void *arg, struct slice key, struct slice value);
    void *arg;
};

struct fold;

/* Borrows `context` and `table`, in whose arena the lists lie. */
struct fold *fold_new(struct context *context, struct key_table *table, struct record_sink sink);
void fold_free(struct fold *fold);

/* For a job whose values are of a fixed type, as an mr_value holds them... */
void fold_add_number(struct fold *fold, struct key_entry *entry, int64_t value);
/* ...and for any other, encoded. */
void fold_add_string(struct fold *fold, struct key_entry *entry, struct slice value);

/* Combines every entry's values for the last time, into the sink. */
void fold_drain(struct fold *fold);

/* ring.h: a map's sort buffer. Records gather in a ring; each time they reach the threshold, a
 * thread sorts and spills them while more gather behind.
 *
 * Where a spill ends depends only on the records' sizes, never on how fast the last one went. */
#pragma once

#include "mapreduce/sort/map_file.h"
#include "mapreduce/sort/sort.h"

enum {
    RING_BATCH = 32
};

/* Sets the partition of each record. It is called in the thread that adds them. */
typedef void partition_fn(void *arg, struct stored_record *const *records, size_t count);

struct ring_options {
    size_t capacity;   /* bytes */
    size_t threshold;  /* bytes of records and of the index that sorts them */
    size_t max_record; /* one larger than the capacity makes a spill by itself */
    /* A job's own order is not thread-safe, so such a ring spills in the caller's thread. */
    struct key_order order;
    partition_fn *partition;
    void *partition_arg;
    size_t batch; /* records to partition at once, which lets the work overlap: 1 to RING_BATCH */
};

struct ring;

/* Borrows `file`, which may be written from another thread until ring_finish or ring_free. */
struct ring *ring_new(const struct ring_options *options, struct map_file *file);
void ring_free(struct ring *ring);

/* Copies a key and a value, which must be padded. */
int ring_add(struct ring *ring, struct slice key, struct slice value, struct error *err);

/* Writes the last spill. */
int ring_finish(struct ring *ring, struct error *err);

/* presort.h: a mapper's records on their way to a combiner command, which needs them sorted. */
#pragma once

#include "mapreduce/sort/sort.h"

/* Zeroed is closed. */
struct presort {
    struct region memory;
    size_t capacity; /* for the records and the index that sorts them */
    size_t used, count;
};

void presort_open(struct presort *presort, size_t capacity, size_t max_record);
void presort_close(struct presort *presort);

/* Copies a key and a value, which must be padded. True if it must now be drained. */
bool presort_add(struct presort *presort, struct slice key, struct slice value);

/* Gives each record in order, and is then empty. */
void presort_drain(struct presort *presort, void (*take)(void *arg, struct record record),
                   void *arg);

/* partition.h: choosing a key's reducer: by the job's function, by cut points, or by hash. */
#pragma once

#include "mapreduce/engine/context.h"
#include "mapreduce/sort/sort.h"

/* The member of a spec's `engine` that lists a total order's cut points, in hex. A key goes to
 * the part whose number is the count of cuts that are not above it. */
#define CUT_POINTS "cuts"

struct partitioner;

/* Borrows `context`. NULL on failure. */
struct partitioner *partitioner_new(const struct context *context, struct error *err);
void partitioner_free(struct partitioner *partitioner);

/* A partition_fn, whose `arg` is a partitioner. Escapes if the job's function misbehaves. */
void partition_records(void *arg, struct stored_record *const *records, size_t count);

/* The part of an encoded key that decides its group, where leading fields do. */
static inline struct slice group_prefix(const struct mr_job *job, struct slice key)
{
    if (job->group_fields)
        key.size = encoded_fields_size(job->key, key, job->group_fields);
    return key;
}

json_t *cut_point_json(struct slice cut);

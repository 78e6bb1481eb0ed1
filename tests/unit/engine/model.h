/* model.h: what the jobs of model_jobs.c should write, worked out in the most naive way. */
#pragma once

#include <mr/job.h>
#include <stdio.h>

struct model_field {
    char *text; /* for text and bytes */
    size_t size;
    int64_t number; /* twice a double */
};

struct model_record {
    struct model_field key[3], value[3];
    int part;
};

/* Sorts `records`, and writes one part. Under a total order, part 0 stands for them all. */
void model_sort(const struct mr_job *job, struct model_record *records, size_t count, int parts);
void model_write_part(const struct mr_job *job, const struct model_record *records, size_t count,
                      int part, FILE *out);

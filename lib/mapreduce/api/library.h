/* library.h: loading a job's shared object, and finding the jobs in it. */
#pragma once

#include <mr/job.h>

#include "base/error.h"

/* Loads it for good; NULL on failure. `label` names it in messages. */
const struct mr_library_ *library_load(const char *path, const char *label, struct error *err);

/* NULL if it has none of that name. */
const struct mr_entry_ *library_find(const struct mr_library_ *library, const char *name);

/* Checks the entry's definition, and copies it with the defaults filled in. */
int library_read_job(const struct mr_entry_ *entry, struct mr_job *job, struct error *err);

/* The job's mappers are numbered from 0, which is .map. NULL if it has no such one. */
mr_map_fn *job_mapper(const struct mr_job *job, int number);

/* The arguments that the job takes. */
static inline const char *job_usage(const struct mr_job *job)
{
    return job->usage ? job->usage : "IN... OUT";
}

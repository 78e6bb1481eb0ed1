/* request.h: the command line of `mr streaming`, as a job. */
#pragma once

#include "client/work/work.h"
#include "mapreduce/job/spec.h"

/* Zeroed means not yet read. */
struct streaming_request {
    struct work work;
    struct job_spec *spec;
    struct bundle *bundle;
    const char *output; /* as it was typed */
};

/* Refuses all that is wrong but the paths, which are left for job_spec_check. Clear the request
 * even if this fails. */
int streaming_request_read(struct streaming_request *request, struct args *args, struct error *err);
void streaming_request_clear(struct streaming_request *request);

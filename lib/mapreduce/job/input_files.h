/* input_files.h: the files that a job's inputs stand for. */
#pragma once

#include "mapreduce/job/spec.h"
#include "storage/storage.h"

struct input_files {
    struct storage_entries entries;  /* named by their locations */
    const struct job_input **inputs; /* for each entry, the spec's input that found it */
};

/* Never takes in the job's own output. Borrows `spec`, and blocks. NULL on failure. */
struct input_files *input_files_find(const struct job_spec *spec, struct error *err);
void input_files_free(struct input_files *files);
DEFINE_AUTO(input_files, input_files_free)

/* output.h: writing one file of a job's output, compressed as the settings say. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "conf/conf.h"

struct output_file;

/* Creates `name`, plus the codec's suffix, in `folder`, which is made if missing.
 * NULL on failure. */
struct output_file *output_file_create(const char *folder, const char *name,
                                       const struct conf *conf, struct error *err);

/* Adds no buffer of its own: give it pieces of some hundred KiB. */
int output_file_write(struct output_file *file, const void *data, size_t size, struct error *err);

/* On success all of it is on disk, and `stored_bytes` is the file's size. */
int output_file_finish(struct output_file *file, int64_t *stored_bytes, struct error *err);

void output_file_free(struct output_file *file);
DEFINE_AUTO(output_file, output_file_free)

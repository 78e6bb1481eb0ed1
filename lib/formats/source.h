/* source.h: the bytes of one input file. */
#pragma once

#include "formats/input.h"

struct source;

/* NULL on failure. */
struct source *source_open(const struct file_range *range, struct error *err);
void source_free(struct source *source);

/* Only for a file that is splittable. */
void source_seek(struct source *source, int64_t offset);

/* Returns how many bytes it gave, which is fewer than `size` only at the end, or -1. */
ssize_t source_read(struct source *source, char *data, size_t size, struct error *err);

/* The offset in the stored file up to which it has been read. */
int64_t source_position(const struct source *source);

/* fixtures.h: files, settings and seeded choices for the tests of input and output. */
#pragma once

#include "mapreduce/job/spec.h"
#include "tests/unit/unit.h"

/* The same sequence in every run: from 0 to `bound` - 1. */
size_t random_below(size_t bound);
/* `size` bytes from `alphabet` and a NUL, for the caller to free. */
char *random_text(size_t size, const char *alphabet);

/* These make the file's folders too. */
void put_bytes(const char *path, const void *data, size_t size);
void put_text(const char *path, const char *text);
void put_sparse(const char *path, int64_t size);

/* `settings` is "key=value" pairs parted by spaces. */
struct conf *conf_with(const char *settings);
/* A job with one text input, unchecked. */
struct job_spec *spec_with(const char *input, const char *output, const char *settings);

/* `names` is the folder's entries in byte order, parted by spaces. */
void assert_folder_holds(const char *folder, const char *names);
void assert_file_holds(const char *path, const char *text);

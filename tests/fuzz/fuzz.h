/* fuzz.h: what the fuzz targets share. A target aborts when a promise of the parser is broken. */
#pragma once

#include <assert.h>
#include <stdint.h>

#include "base/alloc.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The part of the fuzzer's input that has not been taken yet. */
struct fuzz_input {
    const uint8_t *data;
    size_t size;
};

/* 0 once the input is used up. */
unsigned fuzz_take_byte(struct fuzz_input *input);

/* Up to the next NUL, for the caller to free. */
char *fuzz_take_text(struct fuzz_input *input);

/* Writes `name`, which may be in a subfolder, in a scratch folder that is removed at exit.
 * Returns its path, for the caller to free. */
char *fuzz_file(const char *name, const void *data, size_t size);

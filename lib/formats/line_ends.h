/* line_ends.h: finding every CR and LF in a stretch of text, 64 bytes at a time. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    LINE_ENDS_BLOCK = 64
};

/* Stores the indexes of the first `max` of them, and returns how many it found. Reads up to a
 * block past `size`, and writes up to a block of entries past `max`. */
size_t line_ends_find(const char *text, uint32_t size, uint32_t *ends, size_t max);

/* The same without vector instructions. */
size_t line_ends_find_portably(const char *text, uint32_t size, uint32_t *ends, size_t max);

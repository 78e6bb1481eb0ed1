/* bytes.h: runs of bytes, and the memory that holds them. */
#pragma once

#include <endian.h>
#include <mr/job.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "base/alloc.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

enum {
    KIB = 1024,
    MIB = 1024 * KIB,
    /* So many bytes past the end of a buffer or a region may be read and written, which lets
     * short strings be handled whole words at a time. */
    PADDING = 64,
};

struct slice {
    const char *data;
    size_t size;
};

static inline int slice_compare(struct slice a, struct slice b)
{
    int order = memcmp(a.data, b.data, MIN(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool slice_equal(struct slice a, struct slice b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static inline uint64_t load_word(const void *data)
{
    uint64_t word;
    memcpy(&word, data, sizeof word);
    return word;
}

static inline void store_word(void *data, uint64_t word)
{
    memcpy(data, &word, sizeof word);
}

/* How many of the first `limit` bytes agree. Both must be padded. */
static inline size_t padded_common_prefix(const char *a, const char *b, size_t limit)
{
    return mr_common_prefix_(a, b, limit);
}

static inline bool padded_equal(struct slice a, struct slice b)
{
    return (a.size == b.size) &
           (padded_common_prefix(a.data, b.data, MIN(a.size, b.size)) == a.size);
}

/* Where `byte` first stands in padded text, or the size of the text. */
static inline size_t padded_find(struct slice text, char byte)
{
    for (size_t i = 0; i < text.size; i += 32) {
        uint64_t found = mr_scan_for_(text.data + i, byte) | mr_scan_for_(text.data + i + 16, byte)
                                                                 << 16;
        if (found)
            return MIN(i + (unsigned)__builtin_ctzll(found), text.size);
    }
    return text.size;
}

/* Copies between padded memory, and returns the copy's end. */
static inline char *padded_copy(char *to, const char *from, size_t size)
{
    mr_copy_padded_(to, from, size);
    return to + size;
}

/* The same for the text or bytes of a value, which may not be padded. */
static inline char *copy_string(char *to, mr_value text)
{
    return text.padded_ ? padded_copy(to, text.data, text.size) : mempcpy(to, text.data, text.size);
}

static inline size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* Padded memory that grows. Zeroed means empty. */
struct buffer {
    char *data;
    size_t size;
    size_t capacity;
};

void buffer_grow(struct buffer *buffer, size_t more);
void buffer_clear(struct buffer *buffer);

/* Makes room for `more` bytes, and returns where they would start. The contents may move. */
static inline char *buffer_reserve(struct buffer *buffer, size_t more)
{
    if (UNLIKELY(more >= buffer->capacity - buffer->size))
        buffer_grow(buffer, more);
    return buffer->data + buffer->size;
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
    memcpy(buffer_reserve(buffer, size), data, size);
    buffer->size += size;
}

/* A large, padded, zeroed stretch of address space, which takes memory only where it is touched.
 * Its start has small pages, for the sake of small tasks, and the rest has huge ones. */
struct region {
    char *data;
    void *mapping;
    size_t mapped;
};

struct region region_map(size_t size);
/* Accepts a zeroed region. */
void region_unmap(struct region *region);

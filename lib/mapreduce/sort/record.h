/* record.h: encoded records, and their order: by key, and then by value. */
#pragma once

#include "mapreduce/record/bytes.h"

/* The value follows the key, and padding follows both. */
struct record {
    const char *key;
    uint32_t key_size;
    uint32_t value_size;
};

static inline struct slice record_key(struct record record)
{
    return (struct slice){record.key, record.key_size};
}

static inline struct slice record_value(struct record record)
{
    return (struct slice){record.key + record.key_size, record.value_size};
}

/* What the keys of a set of records have in common, and the values. Sizes stop at UINT16_MAX. */
struct likeness {
    uint16_t key_prefix, value_prefix; /* leading bytes in which all agree */
    uint16_t longest_key, longest_value;
};

/* Whether one of those longest sizes may be over `size`. */
static inline bool is_longer(uint16_t longest, size_t size)
{
    return longest > size || longest == UINT16_MAX;
}

static inline struct likeness likeness_of(struct record record)
{
    uint16_t key_size = MIN(record.key_size, UINT16_MAX);
    uint16_t value_size = MIN(record.value_size, UINT16_MAX);
    return (struct likeness){key_size, value_size, key_size, value_size};
}

static inline uint16_t still_shared(uint16_t shared, struct slice member, struct slice other)
{
    return shared ? (uint16_t)padded_common_prefix(member.data, other.data, MIN(shared, other.size))
                  : 0;
}

/* Once `other` has joined the set that `member` is in. */
static inline struct likeness likeness_with(struct likeness likeness, struct record member,
                                            struct record other)
{
    return (struct likeness){
        still_shared(likeness.key_prefix, record_key(member), record_key(other)),
        still_shared(likeness.value_prefix, record_value(member), record_value(other)),
        MAX(likeness.longest_key, likeness_of(other).longest_key),
        MAX(likeness.longest_value, likeness_of(other).longest_value)};
}

/* A job's own order of keys. With a NULL `compare`, keys sort as bytes. */
struct key_order {
    int (*compare)(void *arg, struct slice a, struct slice b);
    void *arg;
};

/* As slice_compare, for padded slices whose first `skip` bytes are known to agree. */
static inline int padded_compare(struct slice a, struct slice b, size_t skip)
{
    size_t shorter = MIN(a.size, b.size);
    size_t same = skip + padded_common_prefix(a.data + skip, b.data + skip, shorter - skip);
    if (same < shorter)
        return (unsigned char)a.data[same] - (unsigned char)b.data[same];
    return (a.size > b.size) - (a.size < b.size);
}

static inline bool record_equal(struct record a, struct record b)
{
    size_t size = (size_t)a.key_size + a.value_size;
    return a.key_size == b.key_size && a.value_size == b.value_size &&
           padded_common_prefix(a.key, b.key, size) == size;
}

/* Zero only for records that are the same bytes, so that one input has one sorted form. */
static inline int record_compare(const struct key_order *order, struct record a, struct record b)
{
    int result = order->compare ? order->compare(order->arg, record_key(a), record_key(b))
                                : padded_compare(record_key(a), record_key(b), 0);
    if (result == 0)
        result = padded_compare(record_value(a), record_value(b), 0);
    if (result == 0 && order->compare)
        result = padded_compare(record_key(a), record_key(b), 0);
    return result;
}

enum {
    PREFIX_BYTES = 7
};

/* The seven bytes from `depth` on, above a count of the bytes left that stops at eight. Prefixes
 * that differ order their strings; equal ones mean equal strings unless prefix_has_more. */
static inline uint64_t prefix_at(struct slice text, size_t depth)
{
    static const uint64_t kept[] = {
        0,           ~0ull << 56, ~0ull << 48, ~0ull << 40, ~0ull << 32,
        ~0ull << 24, ~0ull << 16, ~0ull << 8,  ~0ull << 8,
    };
    size_t left = MIN(text.size - depth, PREFIX_BYTES + 1);
    return (be64toh(load_word(text.data + depth)) & kept[left]) | left;
}

static inline bool prefix_has_more(uint64_t prefix)
{
    return (prefix & 0xff) > PREFIX_BYTES;
}

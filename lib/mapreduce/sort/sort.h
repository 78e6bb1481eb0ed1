/* sort.h: sorting records in memory, by radix on cached prefixes. The time is linear in the bytes
 * that tell the records apart, whatever they are. */
#pragma once

#include "mapreduce/sort/record.h"

/* A record as it lies in padded memory. */
struct stored_record {
    uint32_t key_size;
    uint32_t value_size;
    uint32_t partition;
    char bytes[];
};

static inline struct record stored_record_view(const struct stored_record *stored)
{
    return (struct record){stored->bytes, stored->key_size, stored->value_size};
}

/* The distance from one to the next. */
static inline size_t stored_record_size(size_t key_size, size_t value_size)
{
    return round_up(sizeof(struct stored_record) + key_size + value_size,
                    _Alignof(struct stored_record));
}

struct sort_item {
    uint64_t prefix;
    const struct stored_record *record;
};

/* All keys must share their first `depth` bytes, and each item's prefix must be its key's at that
 * depth. `scratch` has room for as many items. */
void sort_items(struct sort_item *items, struct sort_item *scratch, size_t count, size_t depth,
                const struct key_order *order);

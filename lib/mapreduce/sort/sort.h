/* sort.h: sorting records in memory, by radix on cached prefixes. The time is linear in the bytes
 * that tell the records apart, whatever they are. */
#pragma once

#include "mapreduce/sort/radix.h"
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

/* Sorts the items as far as their prefixes can, or wholly if the job has its own order. Each
 * prefix must be of what follows the shared bytes of its key. `scratch` has room for as many. */
void sort_begin(struct sort_item *items, struct sort_item *scratch, size_t count,
                const struct key_order *order);

/* After that, finishes the first items, whose prefixes tie, and returns how many they are. It is
 * a step of its own so that the caller can use their records while these are in the cache. */
size_t sort_first_tie(struct sort_item *items, struct sort_item *scratch, size_t count,
                      struct likeness likeness);

static inline bool sort_is_tie(const struct sort_item *items, size_t count)
{
    return count > 1 && items[0].prefix == items[1].prefix;
}

/* Asks for the first `size` bytes of an item's key and value, or for three cache lines. */
static inline void sort_item_prefetch(const struct sort_item *item, size_t size)
{
    const char *start = (const char *)item->record;
    size += sizeof *item->record;
    __builtin_prefetch(start);
    __builtin_prefetch(start + MIN(size, 64));
    __builtin_prefetch(start + MIN(size, 128));
}

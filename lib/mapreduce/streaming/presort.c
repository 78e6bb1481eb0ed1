#include "mapreduce/streaming/presort.h"

enum {
    INDEX_BYTES = 2 * sizeof(struct sort_item), /* for each record: its item, and scratch */
    PREFETCH_DISTANCE = 16,
};

void presort_open(struct presort *presort, size_t capacity, size_t max_record)
{
    size_t slack = stored_record_size(max_record, 0) + 2 * (INDEX_BYTES + PADDING);
    *presort = (struct presort){region_map(capacity + slack), capacity};
}

void presort_close(struct presort *presort)
{
    region_unmap(&presort->memory);
}

bool presort_add(struct presort *presort, struct slice key, struct slice value)
{
    struct stored_record *record = (void *)(presort->memory.data + presort->used);
    record->key_size = (uint32_t)key.size;
    record->value_size = (uint32_t)value.size;
    padded_copy(padded_copy(record->bytes, key.data, key.size), value.data, value.size);
    presort->used += stored_record_size(key.size, value.size);
    return presort->used + ++presort->count * INDEX_BYTES >= presort->capacity;
}

void presort_drain(struct presort *presort, void (*take)(void *arg, struct record record),
                   void *arg)
{
    size_t count = presort->count;
    struct sort_item *items =
        (void *)(presort->memory.data + round_up(presort->used, PADDING) + PADDING);
    struct likeness likeness = {0};
    for (size_t i = 0, offset = 0; i < count; i++) {
        const struct stored_record *record = (const void *)(presort->memory.data + offset);
        struct record view = stored_record_view(record);
        likeness.longest_key = MAX(likeness.longest_key, likeness_of(view).longest_key);
        items[i] = (struct sort_item){prefix_at(record_key(view), 0), record};
        offset += stored_record_size(record->key_size, record->value_size);
    }
    sort_begin(items, items + count, count, &(struct key_order){0});
    for (size_t i = 0, settled = 0; i < count; i++) {
        if (i >= settled && sort_is_tie(items + i, count - i))
            settled = i + sort_first_tie(items + i, items + count, count - i, likeness);
        __builtin_prefetch(items[MIN(i + PREFETCH_DISTANCE, count - 1)].record);
        take(arg, stored_record_view(items[i].record));
    }
    presort->used = presort->count = 0;
}

#include "mapreduce/sort/sort.h"

enum {

    PREFETCH_DISTANCE = 16,
    MERGE_PREFETCH_DISTANCE = 6,
    /* A search for shared bytes may be wasted by the last record, so it looks only this far. */
    SKIP_WINDOW = 256,
};

/* How far a set of records is known to agree. */
struct position {
    bool in_value;
    size_t depth;
    size_t value_depth; /* where to start in the values */
    bool values_differ;
};

static struct slice string_at(const struct sort_item *item, struct position at)
{
    struct record record = stored_record_view(item->record);
    return at.in_value ? record_value(record) : record_key(record);
}

/* Fetches a record that is some way ahead, and is likely to be about as long as this one. */
static inline void prefetch_ahead(const struct sort_item *items, size_t i, size_t count)
{
    if (i + PREFETCH_DISTANCE < count)
        sort_item_prefetch(&items[i + PREFETCH_DISTANCE],
                           (size_t)items[i].record->key_size + items[i].record->value_size);
}

static size_t bytes_to_skip(const struct sort_item *items, size_t count, struct position at)
{
    struct slice first = string_at(items, at);
    size_t shared = MIN(first.size - at.depth, SKIP_WINDOW);
    for (size_t i = 1; i < count && shared >= PREFIX_BYTES; i++) {
        prefetch_ahead(items, i, count);
        struct slice other = string_at(&items[i], at);
        shared = padded_common_prefix(first.data + at.depth, other.data + at.depth,
                                      MIN(shared, other.size - at.depth));
    }
    return shared >= PREFIX_BYTES ? shared : 0;
}

static inline uint64_t load_prefixes(struct sort_item *items, size_t count, struct position at)
{
    uint64_t first = prefix_at(string_at(items, at), at.depth), differing = 0;
    for (size_t i = 0; i < count; i++) {
        prefetch_ahead(items, i, count);
        items[i].prefix = prefix_at(string_at(&items[i], at), at.depth);
        differing |= items[i].prefix ^ first;
    }
    return differing;
}

/* Gives items whose prefixes tie the next ones that differ. False if the records are equal. */
static inline bool break_tie(struct sort_item *items, size_t count, struct position *at)
{
    for (bool is_first = true;; is_first = false) {
        if (prefix_has_more(items->prefix))
            at->depth += PREFIX_BYTES;
        else if (!at->in_value && at->values_differ)
            *at = (struct position){.in_value = true, .depth = at->value_depth};
        else
            return false;
        if (!is_first)
            at->depth += bytes_to_skip(items, count, *at);
        if (load_prefixes(items, count, *at))
            return true;
    }
}

static size_t tie_length(const struct sort_item *items, size_t count)
{
    size_t length = 1;
    while (length < count && items[length].prefix == items->prefix)
        length++;
    return length;
}

/* A tie of more than half the items is left to the next round, which bounds the recursion. */
static void sort_tie(struct sort_item *items, struct sort_item *scratch, size_t count,
                     struct position at)
{
    while (items && break_tie(items, count, &at)) {
        radix_sort(items, scratch, count);
        struct sort_item *majority = NULL;
        size_t majority_size = 0;
        for (size_t start = 0, length; start < count; start += length) {
            length = tie_length(items + start, count - start);
            if (length > 1 && length > count / 2) {
                majority = items + start;
                majority_size = length;
            } else if (length > 1) {
                sort_tie(items + start, scratch, length, at);
            }
        }
        items = majority;
        count = majority_size;
    }
}

/* Asks for the start of a record, which is where a job's own order tends to look. */
static inline struct record next_to_merge(const struct sort_item *item, const struct sort_item *end)
{
    if (item + MERGE_PREFETCH_DISTANCE < end)
        sort_item_prefetch(item + MERGE_PREFETCH_DISTANCE, 32);
    return stored_record_view(item->record);
}

/* A merge sort, which makes few calls of the job's function and knows which records come next. */
static void sort_by_comparing(struct sort_item *items, struct sort_item *scratch, size_t count,
                              const struct key_order *order)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    sort_by_comparing(items, scratch, half, order);
    sort_by_comparing(items + half, scratch, count - half, order);

    memcpy(scratch, items, half * sizeof *items);
    const struct sort_item *left = scratch, *left_end = scratch + half;
    const struct sort_item *right = items + half, *right_end = items + count;
    while (left < left_end && right < right_end) {
        bool takes_right = record_compare(order, next_to_merge(right, right_end),
                                          next_to_merge(left, left_end)) < 0;
        const struct sort_item *choices[] = {left, right}; /* rather than a branch */
        *items++ = *choices[takes_right];
        left += !takes_right;
        right += takes_right;
    }
    memcpy(items, left, (size_t)(left_end - left) * sizeof *items);
}

void sort_begin(struct sort_item *items, struct sort_item *scratch, size_t count,
                const struct key_order *order)
{
    if (!order->compare) {
        radix_sort(items, scratch, count);
        return;
    }
    sort_by_comparing(items, scratch, count, order);
    for (size_t i = 0; i < count; i++)
        items[i].prefix = i;
}

size_t sort_first_tie(struct sort_item *items, struct sort_item *scratch, size_t count,
                      struct likeness likeness)
{
    size_t length = tie_length(items, count);
    struct position at = {
        .depth = likeness.key_prefix,
        .value_depth = likeness.value_prefix,
        .values_differ = is_longer(likeness.longest_value, likeness.value_prefix),
    };
    sort_tie(items, scratch, length, at);
    return length;
}

#include "mapreduce/sort/sort.h"

enum {
    FEW_ITEMS = 24, /* insertion beats a radix pass */
    MAX_DIGIT_BITS = 11,
    PREFETCH_DISTANCE = 16,
    /* A search for shared bytes may be wasted by the last record, so it looks only this far. */
    SKIP_WINDOW = 256,
};

/* How far a set of records is known to agree. */
struct position {
    bool in_value;
    size_t depth;
};

static void insert_by_prefix(struct sort_item *to, const struct sort_item *from, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct sort_item item = from[i];
        size_t place = i;
        for (; place > 0 && to[place - 1].prefix > item.prefix; place--)
            to[place] = to[place - 1];
        to[place] = item;
    }
}

static unsigned bit_width(uint64_t number)
{
    return 64 - (unsigned)__builtin_clzll(number);
}

static uint64_t differing_bits(const struct sort_item *items, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 1; i < count; i++)
        bits |= items[i].prefix ^ items[0].prefix;
    return bits;
}

/* Sorts `items` by prefix into `result`, which is either `items` or `spare`. */
static void sort_prefixes(struct sort_item *items, struct sort_item *spare, size_t count,
                          struct sort_item *result)
{
    uint64_t differing = count > FEW_ITEMS ? differing_bits(items, count) : 0;
    if (!differing) {
        insert_by_prefix(result, items, count);
        return;
    }
    unsigned bits = MIN(MIN(bit_width(count), MAX_DIGIT_BITS), bit_width(differing));
    unsigned shift = bit_width(differing) - bits;
    size_t mask = ((size_t)1 << bits) - 1;

    uint32_t ends[1 << MAX_DIGIT_BITS];
    memset(ends, 0, (mask + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[items[i].prefix >> shift & mask]++;
    for (uint32_t digit = 0, start = 0; digit <= mask; digit++) {
        uint32_t size = ends[digit];
        ends[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[ends[items[i].prefix >> shift & mask]++] = items[i];

    /* Neighbouring small buckets are finished together. */
    size_t done = 0;
    for (size_t digit = 0, start = 0; digit <= mask; start = ends[digit++]) {
        if (ends[digit] - start <= FEW_ITEMS)
            continue;
        insert_by_prefix(result + done, spare + done, start - done);
        sort_prefixes(spare + start, items + start, ends[digit] - start, result + start);
        done = ends[digit];
    }
    insert_by_prefix(result + done, spare + done, count - done);
}

static struct slice string_at(const struct sort_item *item, struct position at)
{
    struct record record = stored_record_view(item->record);
    return at.in_value ? record_value(record) : record_key(record);
}

static size_t shared_bytes(const struct sort_item *items, size_t count, struct position at)
{
    struct slice first = string_at(items, at);
    size_t shared = MIN(first.size - at.depth, SKIP_WINDOW);
    for (size_t i = 1; i < count && shared > 0; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(items[i + PREFETCH_DISTANCE].record);
        struct slice other = string_at(&items[i], at);
        shared = padded_common_prefix(first.data + at.depth, other.data + at.depth,
                                      MIN(shared, other.size - at.depth));
    }
    return shared;
}

/* Gives items whose prefixes tie their next ones. False if the records are equal to the end. */
static bool load_next_prefixes(struct sort_item *items, size_t count, struct position *at)
{
    if (prefix_has_more(items->prefix))
        at->depth += PREFIX_BYTES;
    else if (!at->in_value)
        *at = (struct position){.in_value = true};
    else
        return false;

    at->depth += shared_bytes(items, count, *at);
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(items[i + PREFETCH_DISTANCE].record);
        items[i].prefix = prefix_at(string_at(&items[i], *at), at->depth);
    }
    return true;
}

/* Fetches the records that will be looked at again because their prefixes tie. */
static void prefetch_ties(const struct sort_item *items, size_t from, size_t to)
{
    for (size_t i = from; i + 1 < to; i++) {
        bool tie = items[i].prefix == items[i + 1].prefix;
        __builtin_prefetch(tie ? (const void *)items[i].record : items);
        __builtin_prefetch(tie ? (const void *)items[i + 1].record : items);
    }
}

static void sort_from(struct sort_item *items, struct sort_item *scratch, size_t count,
                      struct position at)
{
    /* A tie of more than half the items is left to the next round, which bounds the recursion. */
    do {
        sort_prefixes(items, scratch, count, items);
        struct sort_item *majority = NULL;
        size_t majority_size = 0;
        for (size_t start = 0, end, fetched = 0; start < count; start = end) {
            if (count > FEW_ITEMS && fetched < start + 2 * PREFETCH_DISTANCE) {
                size_t from = MAX(fetched, start);
                fetched = start + 4 * PREFETCH_DISTANCE;
                prefetch_ties(items, from, MIN(fetched + 1, count));
            }
            for (end = start + 1; end < count && items[end].prefix == items[start].prefix;)
                end++;
            struct position next = at;
            if (end - start == 1)
                continue;
            if (end - start > count / 2) {
                majority = items + start;
                majority_size = end - start;
            } else if (load_next_prefixes(items + start, end - start, &next)) {
                sort_from(items + start, scratch, end - start, next);
            }
        }
        items = majority;
        count = majority_size;
    } while (items && load_next_prefixes(items, count, &at));
}

static int compare_items(const void *a, const void *b, void *order)
{
    return record_compare(order, stored_record_view(((const struct sort_item *)a)->record),
                          stored_record_view(((const struct sort_item *)b)->record));
}

void sort_items(struct sort_item *items, struct sort_item *scratch, size_t count, size_t depth,
                const struct key_order *order)
{
    if (order->compare)
        qsort_r(items, count, sizeof *items, compare_items, (void *)order);
    else
        sort_from(items, scratch, count, (struct position){.depth = depth});
}

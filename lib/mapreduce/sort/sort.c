#include "mapreduce/sort/sort.h"

enum {
    FEW_ITEMS = 24, /* insertion beats a radix pass */
    MAX_DIGIT_BITS = 12,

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

/* The highest bits in which a set of prefixes differ, closed up. Text leaves the top bits of most
 * bytes alone, so they come from up to three bytes. */
struct digit {
    struct {
        unsigned shift;
        uint32_t mask;
    } parts[3];
    uint32_t values;
};

static struct digit choose_digit(uint64_t differing, unsigned bits)
{
    struct digit digit = {0};
    unsigned room = bits;
    for (size_t i = 0; i < COUNT_OF(digit.parts) && differing && room > 0; i++) {
        unsigned top = bit_width(differing), width = MIN((top - 1) % 8 + 1, room);
        for (size_t earlier = 0; earlier < i; earlier++) {
            digit.parts[earlier].shift -= width;
            digit.parts[earlier].mask <<= width;
        }
        digit.parts[i].shift = top - width;
        digit.parts[i].mask = (1u << width) - 1;
        differing &= (UINT64_C(1) << (top - width)) - 1;
        room -= width;
    }
    digit.values = 1u << (bits - room);
    return digit;
}

static inline uint32_t digit_of(struct digit digit, uint64_t prefix)
{
    return (prefix >> digit.parts[0].shift & digit.parts[0].mask) |
           (prefix >> digit.parts[1].shift & digit.parts[1].mask) |
           (prefix >> digit.parts[2].shift & digit.parts[2].mask);
}

static void sort_prefixes(struct sort_item *items, struct sort_item *spare, size_t count,
                          struct sort_item *result);

/* A prefix that a third of the items have would be carried through pass after pass. If a few
 * samples show one, this sets it aside in a single pass, sorts the others, and returns true. */
static bool sort_around_common_prefix(struct sort_item *items, struct sort_item *spare,
                                      size_t count, struct sort_item *result)
{
    uint64_t a = items[count / 4].prefix, b = items[count / 2].prefix,
             c = items[count / 4 * 3].prefix;
    if (a != b && a != c && b != c)
        return false;
    uint64_t common = a == c ? a : b;
    size_t lower = 0, higher = 0;
    for (size_t i = 0; i < count; i++) {
        lower += items[i].prefix < common;
        higher += items[i].prefix > common;
    }
    size_t equal = count - lower - higher;
    if (equal < count / 3)
        return false;

    size_t next_lower = 0, next_equal = lower, next_higher = lower + equal;
    for (size_t i = 0; i < count; i++) {
        size_t is_lower = items[i].prefix<common, is_higher = items[i].prefix> common;
        spare[next_equal + ((next_lower - next_equal) & -is_lower) +
              ((next_higher - next_equal) & -is_higher)] = items[i];
        next_lower += is_lower;
        next_higher += is_higher;
        next_equal += 1 - is_lower - is_higher;
    }
    if (result != spare)
        memcpy(result + lower, spare + lower, equal * sizeof *spare);
    sort_prefixes(spare, items, lower, result);
    sort_prefixes(spare + next_equal, items + next_equal, higher, result + next_equal);
    return true;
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
    if (sort_around_common_prefix(items, spare, count, result))
        return;
    const struct digit digit = choose_digit(differing, MIN(bit_width(count), MAX_DIGIT_BITS));
    uint32_t ends[1 << MAX_DIGIT_BITS];
    memset(ends, 0, digit.values * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[digit_of(digit, items[i].prefix)]++;
    for (uint32_t value = 0, start = 0; value < digit.values; value++) {
        uint32_t size = ends[value];
        ends[value] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++) {
        struct sort_item *to = &spare[ends[digit_of(digit, items[i].prefix)]++];
        __builtin_prefetch(to + 8, 1);
        *to = items[i];
    }

    /* Neighbouring small buckets are finished together. */
    size_t done = 0;
    for (size_t value = 0, start = 0; value < digit.values; start = ends[value++]) {
        if (ends[value] - start <= FEW_ITEMS)
            continue;
        insert_by_prefix(result + done, spare + done, start - done);
        sort_prefixes(spare + start, items + start, ends[value] - start, result + start);
        done = ends[value];
    }
    insert_by_prefix(result + done, spare + done, count - done);
}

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
        sort_prefixes(items, scratch, count, items);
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

    const struct sort_item *left = memcpy(scratch, items, half * sizeof *items),
                           *left_end = left + half;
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
        sort_prefixes(items, scratch, count, items);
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

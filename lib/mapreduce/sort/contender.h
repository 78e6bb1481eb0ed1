/* contender.h: a record in a merge, summed up so that most matches need not look at it. */
#pragma once

#include "mapreduce/sort/record.h"

enum {
    WIDE_PREFIX_BYTES = 15
};

/* Three words that compare as one number. */
struct rank {
    uint64_t high, middle, low;
};

struct contender {
    struct rank rank;  /* prefixes of what is not shared of its key, and of its value */
    uint64_t tie_mark; /* equal in any two whose ranks leave their order open */
    struct record record;
    uint32_t leaf;
    bool is_last; /* of its line-up */
};

/* `mask` is all ones or none. */
static inline uint64_t choose(uint64_t mask, uint64_t if_set, uint64_t if_clear)
{
    return if_clear ^ ((if_set ^ if_clear) & mask);
}

/* As prefix_at, with 15 bytes in two words. */
static inline void wide_prefix_at(struct slice text, size_t depth, uint64_t *high, uint64_t *low)
{
    size_t left = MIN(text.size - depth, WIDE_PREFIX_BYTES + 1);
    struct mr_short_key_ bytes = mr_short_key_(text.data + depth, left);
    *high = be64toh(bytes.words[0]);
    *low = (be64toh(bytes.words[1]) & ~UINT64_C(0xff)) | left;
}

/* Two of the three words go to the key, unless one holds every key of the merge. */
static inline void sum_up(struct contender *contender, struct record record,
                          struct likeness likeness, uint64_t leaf)
{
    struct slice key = record_key(record), value = record_value(record);
    struct rank rank;
    bool goes_on;
    if (!is_longer(likeness.longest_key, likeness.key_prefix + PREFIX_BYTES)) {
        rank.high = prefix_at(key, likeness.key_prefix);
        wide_prefix_at(value, likeness.value_prefix, &rank.middle, &rank.low);
        goes_on = value.size - likeness.value_prefix > WIDE_PREFIX_BYTES;
    } else {
        wide_prefix_at(key, likeness.key_prefix, &rank.high, &rank.middle);
        bool key_goes_on = key.size - likeness.key_prefix > WIDE_PREFIX_BYTES;
        rank.low = prefix_at(value, likeness.value_prefix) & ((uint64_t)key_goes_on - 1);
        goes_on = key_goes_on | prefix_has_more(rank.low);
    }
    contender->rank = rank;
    contender->tie_mark =
        choose(-(uint64_t)goes_on, rank.high + 9 * (rank.middle + 9 * rank.low), leaf);
}

/* All ones if `a` is the lower. No middle word is all ones, so the carry cannot overflow. */
static inline uint64_t lower_mask(struct rank a, struct rank b)
{
    unsigned __int128 first = (unsigned __int128)a.high << 64 | a.middle;
    unsigned __int128 second = (unsigned __int128)b.high << 64 | (b.middle + (a.low < b.low));
    return -(uint64_t)(first < second);
}

static inline struct rank choose_rank(uint64_t mask, struct rank if_set, struct rank if_clear)
{
    return (struct rank){choose(mask, if_set.high, if_clear.high),
                         choose(mask, if_set.middle, if_clear.middle),
                         choose(mask, if_set.low, if_clear.low)};
}

static inline bool is_duplicate(const struct contender *a, const struct contender *b)
{
    return !((a->rank.high ^ b->rank.high) | (a->rank.middle ^ b->rank.middle) |
             (a->rank.low ^ b->rank.low)) &&
           record_equal(a->record, b->record);
}

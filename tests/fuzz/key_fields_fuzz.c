/* -k options, and the keys that they select from. */
#include "mapreduce/streaming/key_fields.h"
#include "tests/fuzz/fuzz.h"

static struct slice rank_of(const struct key_fields *fields, struct slice key, struct buffer *rank)
{
    buffer_reserve(rank, 0);
    key_fields_rank(fields, key, rank);
    return (struct slice){rank->data, rank->size};
}

static int order_of(const struct key_fields *fields, struct slice a, struct slice b)
{
    struct buffer ranks[2] = {0};
    int order = slice_compare(rank_of(fields, a, &ranks[0]), rank_of(fields, b, &ranks[1]));
    buffer_clear(&ranks[0]);
    buffer_clear(&ranks[1]);
    return (order > 0) - (order < 0);
}

/* The first field that tells two keys apart decides, and reversing it reverses them. */
static void check_order(const struct key_fields *fields, struct slice a, struct slice b)
{
    int order = 0;
    for (size_t i = 0; i < fields->count && order == 0; i++) {
        struct key_fields one = {fields->separator, {fields->items[i]}, 1};
        order = order_of(&one, a, b);
        one.items[0].is_reversed ^= true;
        assert(order_of(&one, a, b) == -order);
    }
    assert(order_of(fields, a, b) == order);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_input input = {data, size};
    AUTO_FREE char *options = fuzz_take_text(&input), *separator = fuzz_take_text(&input);
    AUTO_FREE char *first = fuzz_take_text(&input);
    AUTO_STRINGS struct strings ignored = {0};
    struct key_fields fields;
    struct error err;
    if (!*separator ||
        key_fields_parse(&fields, options, (struct slice){separator, strlen(separator)}, &ignored,
                         &err) < 0)
        return 0;

    struct slice second = {(const char *)input.data, input.size};
    struct buffer scratch = {0};
    key_fields_hash(&fields, second, &scratch);
    buffer_clear(&scratch);
    check_order(&fields, (struct slice){first, strlen(first)}, second);
    return 0;
}

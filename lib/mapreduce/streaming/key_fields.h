/* key_fields.h: the `-k2,2nr` options of KeyFieldBasedPartitioner and KeyFieldBasedComparator. */
#pragma once

#include "base/error.h"
#include "base/strings.h"
#include "mapreduce/record/bytes.h"

enum {
    MAX_KEY_FIELDS = 32
};

/* Counted from 1. A last field of 0 is the key's end, and a last byte of 0 that field's end. */
struct key_field {
    uint32_t first_field, first_byte;
    uint32_t last_field, last_byte;
    bool is_numeric, is_reversed;
};

struct key_fields {
    struct slice separator;
    struct key_field items[MAX_KEY_FIELDS];
    size_t count;
};

/* Borrows `separator`, which must not be empty. Appends the words that mean nothing to `ignored`.
 */
int key_fields_parse(struct key_fields *fields, const char *options, struct slice separator,
                     struct strings *ignored, struct error *err);

/* The partitioner's hash, to the bit. */
uint32_t key_fields_hash(const struct key_fields *fields, struct slice key, struct buffer *scratch);

/* Appends bytes that sort as the comparator would have the key sort. */
void key_fields_rank(const struct key_fields *fields, struct slice key, struct buffer *rank);

/* encoding.h: keys and values as bytes whose order under slice_compare is the type's own.
 *
 * Numbers are big-endian, with their signs folded in. A tuple is its fields one after another.
 * Text that ends the encoding stands as it is; other text is escaped, and ended by a NUL.
 * A descending field has every bit inverted. */
#pragma once

#include "mapreduce/record/bytes.h"
#include "mapreduce/record/types.h"

#define SIGN_BIT (UINT64_C(1) << 63)

/* The encoded size of a fixed type, or of the first field of a tuple if that is one. */
static inline size_t fixed_size(mr_type type)
{
    unsigned kind = type & FIELD_KIND;
    return kind == MR_NULL ? 0 : kind == MR_INT ? sizeof(int32_t) : sizeof(int64_t);
}

/* A number's place in its type's order. Its encoding is the top fixed_size bytes. */
static inline uint64_t fixed_rank(mr_type type, int64_t bits)
{
    const uint64_t infinity = 0x7ff0000000000000, one_nan = 0x7ff8000000000000;
    uint64_t rank = (uint64_t)bits;
    if ((type & FIELD_KIND) == MR_INT)
        rank <<= 32;
    else if ((type & FIELD_KIND) == MR_DOUBLE && (rank & ~SIGN_BIT) > infinity)
        rank = one_nan;
    else if ((type & FIELD_KIND) == MR_DOUBLE && bits < 0)
        rank ^= ~SIGN_BIT;
    return rank ^ (type & FIELD_DESCENDING ? ~SIGN_BIT : SIGN_BIT);
}

static inline mr_value fixed_from_rank(mr_type type, uint64_t rank)
{
    uint16_t kind = type & FIELD_KIND;
    int64_t bits = (int64_t)(rank ^ (type & FIELD_DESCENDING ? ~SIGN_BIT : SIGN_BIT));
    if (kind == MR_INT)
        bits >>= 32;
    else if (kind == MR_DOUBLE && bits < 0)
        bits ^= INT64_MAX;
    return (mr_value){.integer_ = kind == MR_NULL ? 0 : bits, .type = kind};
}

static inline mr_value padded_string(uint16_t kind, struct slice bytes)
{
    return (mr_value){
        .data = bytes.data, .size = (uint32_t)bytes.size, .type = kind, .padded_ = true};
}

void encode_fields(mr_type type, mr_value value, struct buffer *out);
mr_value decode_fields(mr_type type, struct slice encoded, mr_value *fields, char *scratch);

/* `type` must accept `value`. The result is padded, and lies in `value` or in `scratch`. */
static inline struct slice encode(mr_type type, mr_value value, struct buffer *scratch)
{
    if (type_is_plain(type) && value.padded_)
        return (struct slice){value.data, value.size};
    scratch->size = 0;
    if (type_is_fixed(type)) {
        store_word(buffer_reserve(scratch, 0), htobe64(fixed_rank(type, value.integer_)));
        return (struct slice){scratch->data, fixed_size(type)};
    }
    encode_fields(type, value, scratch);
    return (struct slice){scratch->data, scratch->size};
}

/* Decodes padded bytes. The result points into them, into `fields`, which has room for a tuple,
 * and into `scratch`, which is padded and as large as they are, and may be the same memory. */
static inline mr_value decode(mr_type type, struct slice encoded, mr_value *fields, char *scratch)
{
    if (type_is_plain(type))
        return padded_string((uint16_t)type, encoded);
    if (type_is_fixed(type))
        return fixed_from_rank(type, be64toh(load_word(encoded.data)));
    return decode_fields(type, encoded, fields, scratch);
}

/* Holds one decoded value at a time. Zeroed is ready; end it with buffer_clear(&scratch). */
struct decoder {
    mr_value fields[MR_MAX_FIELDS];
    struct buffer scratch;
};

static inline mr_value decoder_read(struct decoder *decoder, mr_type type, struct slice encoded)
{
    char *scratch = type_is_plain(type) ? NULL : buffer_reserve(&decoder->scratch, encoded.size);
    return decode(type, encoded, decoder->fields, scratch);
}

/* The size of the first `count` fields. */
size_t encoded_fields_size(mr_type type, struct slice encoded, unsigned count);

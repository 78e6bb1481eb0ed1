/* encoding.h: keys and values as bytes whose order under slice_compare is the type's own.
 *
 * An integer is a byte for its sign and length, and then its significant bytes, big-endian. A
 * double is its rank. A tuple is its fields one after another. Text that ends the encoding stands
 * as it is; other text is escaped, and ended by a NUL. A descending field has every bit inverted.
 */
#pragma once

#include "mapreduce/record/bytes.h"
#include "mapreduce/record/types.h"

#define SIGN_BIT (UINT64_C(1) << 63)

/* A number's place in its type's order. */
static inline uint64_t fixed_rank(mr_type type, int64_t bits)
{
    const uint64_t infinity = 0x7ff0000000000000, one_nan = 0x7ff8000000000000;
    uint64_t rank = (uint64_t)bits;
    if ((type & FIELD_KIND) == MR_DOUBLE && (rank & ~SIGN_BIT) > infinity)
        rank = one_nan;
    else if ((type & FIELD_KIND) == MR_DOUBLE && bits < 0)
        rank ^= ~SIGN_BIT;
    return rank ^ (type & FIELD_DESCENDING ? ~SIGN_BIT : SIGN_BIT);
}

static inline mr_value fixed_from_rank(mr_type type, uint64_t rank)
{
    int64_t bits = (int64_t)(rank ^ (type & FIELD_DESCENDING ? ~SIGN_BIT : SIGN_BIT));
    if ((type & FIELD_KIND) == MR_DOUBLE && bits < 0)
        bits ^= INT64_MAX;
    return mr_make_(bits, 0, type & FIELD_KIND, 0);
}

/* Writes to padded memory, and returns the size. */
static inline size_t fixed_encode(mr_type type, int64_t bits, char *to)
{
    if ((type & FIELD_KIND) == MR_NULL)
        return 0;
    if ((type & FIELD_KIND) == MR_DOUBLE) {
        store_word(to, htobe64(fixed_rank(type, bits)));
        return sizeof bits;
    }
    bits = type & FIELD_DESCENDING ? ~bits : bits;
    int64_t sign = bits >> 63;
    unsigned length = (71 - (unsigned)__builtin_clzll((uint64_t)(bits ^ sign) | 1)) / 8;
    *to = (char)((0x80 + length) ^ sign);
    store_word(to + 1, htobe64((uint64_t)bits << (64 - 8 * length)));
    return 1 + length;
}

/* All ones if the integer that starts here is stored as a negative one. */
static inline uint64_t encoded_sign(const char *data)
{
    return ((unsigned char)*data >> 7) - UINT64_C(1);
}

static inline size_t fixed_size(mr_type type, const char *data)
{
    if ((type & FIELD_KIND) == MR_NULL)
        return 0;
    if ((type & FIELD_KIND) == MR_DOUBLE)
        return sizeof(double);
    return 1 + (((unsigned char)*data ^ encoded_sign(data)) & 15);
}

static inline mr_value fixed_decode(mr_type type, const char *data)
{
    if ((type & FIELD_KIND) == MR_NULL)
        return mr_null();
    if ((type & FIELD_KIND) == MR_DOUBLE)
        return fixed_from_rank(type, be64toh(load_word(data)));
    uint64_t sign = encoded_sign(data), unused_bits = (72 - 8 * fixed_size(type, data)) % 64;
    uint64_t bits = (be64toh(load_word(data + 1)) ^ sign) >> unused_bits ^ sign;
    return mr_make_((int64_t)(type & FIELD_DESCENDING ? ~bits : bits), 0, type & FIELD_KIND, 0);
}

static inline mr_value padded_string(uint16_t kind, struct slice bytes)
{
    return mr_make_((intptr_t)bytes.data, bytes.size, kind, MR_PADDED_);
}

void encode_fields(mr_type type, mr_value value, struct buffer *out);
mr_value decode_fields(mr_type type, struct slice encoded, mr_value *fields, char *scratch);

/* `type` must accept `value`. The result is padded, and lies in `value` or in `scratch`. */
static ALWAYS_INLINE struct slice encode(mr_type type, mr_value value, struct buffer *scratch)
{
    if (type_is_plain(type) && value.padded_)
        return (struct slice){value.data, value.size};
    scratch->size = 0;
    if (type_is_fixed(type)) {
        char *to = buffer_reserve(scratch, 0);
        return (struct slice){to, fixed_encode(type, value.integer_, to)};
    }
    encode_fields(type, value, scratch);
    return (struct slice){scratch->data, scratch->size};
}

/* Decodes padded bytes. The result points into them, into `fields`, which has room for a tuple,
 * and into `scratch`, which is padded and as large as they are, and may be the same memory. */
static ALWAYS_INLINE mr_value decode(mr_type type, struct slice encoded, mr_value *fields,
                                     char *scratch)
{
    if (type_is_plain(type))
        return padded_string((uint16_t)type, encoded);
    if (type_is_fixed(type))
        return fixed_decode(type, encoded.data);
    return decode_fields(type, encoded, fields, scratch);
}

/* Holds one decoded value at a time. Zeroed is ready; end it with buffer_clear(&scratch). */
struct decoder {
    mr_value fields[MR_MAX_FIELDS];
    struct buffer scratch;
};

static ALWAYS_INLINE mr_value decoder_read(struct decoder *decoder, mr_type type,
                                           struct slice encoded)
{
    char *scratch = type_is_plain(type) ? NULL : buffer_reserve(&decoder->scratch, encoded.size);
    return decode(type, encoded, decoder->fields, scratch);
}

/* The size of the first `count` fields. */
size_t encoded_fields_size(mr_type type, struct slice encoded, unsigned count);

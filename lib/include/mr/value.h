/* mr/value.h: the keys and values that jobs handle. Include <mr/job.h>.
 *
 * An mr_value is small and is passed by value. Text, bytes and tuples point to memory that the
 * value does not own: to hold one for longer than its source allows, use mr_keep.
 * Names that end in an underscore belong to the engine. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    MR_TEXT = 1, /* any bytes; written out as they are */
    MR_BYTES,    /* any bytes; written out in hex */
    MR_INT,
    MR_LONG,
    MR_DOUBLE,
    MR_NULL,
    MR_FIELDS, /* what mr_tuple makes; declare its type with MR_TUPLE */
};

/* A job's key or value type: one of the above, MR_DESCENDING(type) or MR_TUPLE(type, ...). */
typedef uint32_t mr_type;

enum {
    MR_MAX_FIELDS = 8
};

#define MR_DESCENDING(type) ((type) | 8u)
#define MR_TUPLE(...) MR_PACK_(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0, 0)
#define MR_PACK_(a, b, c, d, e, f, g, h, too_many, ...)                                            \
    ((too_many)                                                                                    \
         ? UINT32_MAX                                                                              \
         : (mr_type)(a) | (mr_type)(b) << 4 | (mr_type)(c) << 8 | (mr_type)(d) << 12 |             \
               (mr_type)(e) << 16 | (mr_type)(f) << 20 | (mr_type)(g) << 24 | (mr_type)(h) << 28)

/* Read the members freely, but make and change values only with the functions below. */
typedef struct mr_value {
    union {
        const char *data; /* of text or bytes; no NUL ends it */
        int64_t integer_;
        double real_;
        const struct mr_value *fields_;
    };
    uint32_t size; /* in bytes, or a tuple's number of fields */
    uint16_t type;
    uint16_t padded_; /* 0, or one of the below */
} mr_value;

enum {
    MR_PADDED_ = 1, /* 64 bytes past the end may be read */
    MR_IN_WORDS_,   /* that, and it is what mr_next_word left */
    MR_IN_FIELDS_,  /* that, and it is what mr_next_field left */
};

/* Memory for a copy of a value. Start it zeroed, and end it with mr_drop. */
typedef struct mr_copy {
    mr_value value;
    char *memory_;
    size_t capacity_;
} mr_copy;

#include "abi.h"
#include "scan.h"

/* Ends the attempt, or the driver, with a message as printf would format it. */
#define mr_fail(...) (mr_library_.engine->failure(__VA_ARGS__), __builtin_unreachable())
/* The same for a broken rule, which another attempt would break again. */
#define mr_misuse_(...) (mr_library_.engine->misuse(__VA_ARGS__), __builtin_unreachable())

MR_INLINE_ void mr_require_(bool holds, const char *function, const char *wanted, mr_value value)
{
    if (MR_RARELY_(!holds)) {
        mr_library_.engine->wrong_type(function, wanted, value.type);
        __builtin_unreachable();
    }
}

MR_INLINE_ bool mr_is_string_(mr_value value)
{
    return value.type == MR_TEXT || value.type == MR_BYTES;
}

/* Left to itself, a compiler writes the three small members one by one, and then stalls on
 * reading them back as one word. */
MR_INLINE_ mr_value mr_make_(int64_t first, size_t size, uint64_t type, uint64_t padded)
{
    uint64_t words[2] = {(uint64_t)first, (uint32_t)size | type << 32 | padded << 48};
    if (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
        words[1] = (uint64_t)size << 32 | type << 16 | padded;
    mr_value value;
    memcpy(&value, words, sizeof value);
    return value;
}

/* Making values. None of these copies. */

MR_INLINE_ mr_value mr_text(const char *data, size_t size)
{
    if (size > INT32_MAX)
        mr_misuse_("a value of %zu bytes is over the limit of 2 GiB", size);
    return (mr_value){.data = size ? data : "", .size = (uint32_t)size, .type = MR_TEXT};
}

MR_INLINE_ mr_value mr_string(const char *string)
{
    return mr_text(string, strlen(string));
}

MR_INLINE_ mr_value mr_bytes(const void *data, size_t size)
{
    mr_value value = mr_text((const char *)data, size);
    value.type = MR_BYTES;
    return value;
}

MR_INLINE_ mr_value mr_int(int32_t number)
{
    return (mr_value){.integer_ = number, .type = MR_INT};
}

MR_INLINE_ mr_value mr_long(int64_t number)
{
    return (mr_value){.integer_ = number, .type = MR_LONG};
}

MR_INLINE_ mr_value mr_double(double number)
{
    return (mr_value){.real_ = number, .type = MR_DOUBLE};
}

MR_INLINE_ mr_value mr_null(void)
{
    return (mr_value){.integer_ = 0, .type = MR_NULL};
}

/* Two to eight values that are not tuples. It lives until the enclosing block ends. */
#define mr_tuple(...)                                                                              \
    ((mr_value){.fields_ = (const mr_value[]){__VA_ARGS__},                                        \
                .size = sizeof(const mr_value[]){__VA_ARGS__} / sizeof(mr_value),                  \
                .type = MR_FIELDS})

/* Reading values. One of another type fails the job. */

MR_INLINE_ int32_t mr_as_int(mr_value value)
{
    mr_require_(value.type == MR_INT, "mr_as_int", "an int", value);
    return (int32_t)value.integer_;
}

MR_INLINE_ int64_t mr_as_long(mr_value value)
{
    mr_require_(value.type == MR_LONG || value.type == MR_INT, "mr_as_long", "a long", value);
    return value.integer_;
}

MR_INLINE_ double mr_as_double(mr_value value)
{
    mr_require_(value.type == MR_DOUBLE, "mr_as_double", "a double", value);
    return value.real_;
}

/* Counted from 0. */
MR_INLINE_ mr_value mr_field(mr_value tuple, unsigned index)
{
    mr_require_(tuple.type == MR_FIELDS, "mr_field", "a tuple", tuple);
    if (index >= tuple.size)
        mr_misuse_("mr_field: a tuple of %u has no field %u; they count from 0", tuple.size, index);
    return tuple.fields_[index];
}

/* Negative, zero or positive, in ascending order. Values of different types sort by type. */
MR_INLINE_ int mr_compare(mr_value a, mr_value b)
{
    return mr_library_.engine->compare(a, b);
}

MR_INLINE_ bool mr_equal(mr_value a, mr_value b)
{
    if (!mr_is_string_(a) || a.type != b.type)
        return mr_compare(a, b) == 0;
    if (a.padded_ && b.padded_)
        return (a.size == b.size) &
               (mr_common_prefix_(a.data, b.data, a.size < b.size ? a.size : b.size) == a.size);
    return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

/* Copying values. The result, also in copy->value, lives until the copy is changed or dropped. */

MR_INLINE_ mr_value mr_keep(mr_copy *copy, mr_value value)
{
    bool is_own = (uintptr_t)value.data - (uintptr_t)copy->memory_ < copy->capacity_;
    if (!mr_is_string_(value) || !value.padded_ || value.size >= copy->capacity_ || is_own)
        return mr_library_.engine->keep(copy, value);
    mr_copy_padded_(copy->memory_, value.data, value.size);
    return copy->value = mr_make_((intptr_t)copy->memory_, value.size, value.type, MR_PADDED_);
}

/* Adds to the text or bytes in `copy`. */
MR_INLINE_ mr_value mr_append(mr_copy *copy, mr_value more)
{
    mr_require_(mr_is_string_(more), "mr_append", "text", more);
    return mr_library_.engine->append(copy, more);
}

MR_INLINE_ void mr_drop(mr_copy *copy)
{
    mr_library_.engine->drop(copy);
}

/* types.h: the types that jobs declare. One is up to eight fields of four bits, the first lowest:
 * three bits of kind, such as MR_TEXT, and one for descending order. */
#pragma once

#include <mr/job.h>

enum {
    FIELD_BITS = 4,
    FIELD_KIND = 7,
    FIELD_DESCENDING = 8,
};

static inline bool type_is_tuple(mr_type type)
{
    return type >> FIELD_BITS;
}

/* Text or bytes in ascending order, which are their own encoding. */
static inline bool type_is_plain(mr_type type)
{
    return type == MR_TEXT || type == MR_BYTES;
}

/* A lone number or null, which an mr_value holds whole. */
static inline bool type_is_fixed(mr_type type)
{
    return !type_is_tuple(type) && (type & FIELD_KIND) >= MR_INT;
}

static inline bool type_accepts(mr_type type, mr_value value)
{
    if (!type_is_tuple(type))
        return value.type == (type & FIELD_KIND);
    if (value.type != MR_FIELDS)
        return false;
    for (uint32_t i = 0; i < value.size; i++, type >>= FIELD_BITS)
        if (value.fields_[i].type != (type & FIELD_KIND))
            return false;
    return type == 0;
}

bool type_is_valid(mr_type type);
unsigned type_field_count(mr_type type);

/* "MR_TEXT" for MR_TEXT. */
const char *type_kind_name(unsigned kind);

/* "MR_TUPLE(MR_TEXT, MR_LONG)". The caller frees them. */
char *type_describe(mr_type type);
char *type_describe_value(mr_value value);

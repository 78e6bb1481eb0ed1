/* print.h: values as Hadoop writes them in text files. */
#pragma once

#include <mr/job.h>

#include "mapreduce/record/bytes.h"

bool print_other_field(struct buffer *out, mr_value value);

static ALWAYS_INLINE bool print_field(struct buffer *out, mr_value value)
{
    if (value.type != MR_TEXT)
        return print_other_field(out, value);
    copy_string(buffer_reserve(out, value.size), value);
    out->size += value.size;
    return true;
}

static inline void print_separator(struct buffer *out, struct slice separator)
{
    if (separator.size == 1)
        buffer_append(out, separator.data, 1);
    else
        buffer_append(out, separator.data, separator.size);
}

/* Appends a value; `separator` joins the fields of a tuple, and null prints as nothing.
 * False if it is not a value that the job API can make. */
static ALWAYS_INLINE bool print_value(struct buffer *out, mr_value value, struct slice separator)
{
    if (value.type != MR_FIELDS)
        return print_field(out, value);
    for (uint32_t i = 0; i < value.size; i++) {
        if (i > 0)
            print_separator(out, separator);
        if (!print_field(out, value.fields_[i]))
            return false;
    }
    return true;
}

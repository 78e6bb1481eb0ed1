/* lines.h: what a command prints, as lines, and each line as a key and a value. */
#pragma once

#include "mapreduce/record/bytes.h"

/* The lines are padded, and live until it returns. */
typedef void lines_fn(void *arg, const struct slice *lines, size_t count);

/* Text that arrives in pieces of any size. A line ends at LF, CRLF or a lone CR. Set `take` and
 * `arg`, zero the rest, and end it with buffer_clear(&text). */
struct line_splitter {
    lines_fn *take;
    void *arg;
    struct buffer text; /* the line that has not ended yet */
    bool follows_cr;
};

/* Passes on the lines that end in the `size` bytes just put at buffer_reserve(&text, size). */
void line_splitter_add(struct line_splitter *splitter, size_t size);
/* Passes on a last line that has no ending. */
void line_splitter_finish(struct line_splitter *splitter);

/* The key is all before the separator of number `key_fields`. */
struct line_format {
    struct slice separator;
    uint32_t key_fields;
};

/* With too few separators, the key is the whole padded line and the result is false. */
static ALWAYS_INLINE bool line_cut(const struct line_format *format, struct slice line,
                                   struct slice *key, struct slice *value)
{
    struct slice separator = format->separator, rest = line;
    for (uint32_t left = format->key_fields; left > 0; left--) {
        size_t at = rest.size;
        if (LIKELY(separator.size == 1)) {
            at = padded_find(rest, *separator.data);
        } else {
            const char *found = memmem(rest.data, rest.size, separator.data, separator.size);
            at = found ? (size_t)(found - rest.data) : at;
        }
        if (at == rest.size) {
            *key = line;
            *value = (struct slice){line.data + line.size, 0};
            return false;
        }
        rest = (struct slice){rest.data + at + separator.size, rest.size - at - separator.size};
    }
    *key = (struct slice){line.data, line.size - rest.size - separator.size};
    *value = rest;
    return true;
}

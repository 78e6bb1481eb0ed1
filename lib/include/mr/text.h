/* mr/text.h: taking text apart. Include <mr/job.h>.
 * Every piece points into the text that it came from, and lives as long. */
#pragma once

#include "value.h"

MR_INLINE_ bool mr_is_space_(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

MR_INLINE_ mr_value mr_piece_(mr_value text, size_t start, size_t size)
{
    return (mr_value){.data = text.data + start,
                      .size = (uint32_t)size,
                      .type = text.type,
                      .padded_ = text.padded_ ? MR_PADDED_ : 0};
}

/* Up to `size` bytes from `start`; fewer, or none, where the text ends sooner. */
MR_INLINE_ mr_value mr_slice(mr_value text, size_t start, size_t size)
{
    mr_require_(mr_is_string_(text), "mr_slice", "text", text);
    start = start < text.size ? start : text.size;
    return mr_piece_(text, start, size < text.size - start ? size : text.size - start);
}

MR_INLINE_ bool mr_next_word_bytewise_(mr_value *rest, mr_value *word)
{
    size_t start = 0;
    while (start < rest->size && mr_is_space_(rest->data[start]))
        start++;
    size_t end = start;
    while (end < rest->size && !mr_is_space_(rest->data[end]))
        end++;
    *word = mr_piece_(*rest, start, end - start);
    *rest = mr_piece_(*rest, end, rest->size - end);
    return end > start;
}

/* The words that mr_next_word has found ahead of the `rest` that it last returned. Searching
 * afresh for each would make every word wait for the one before. */
struct mr_words_ {
    const char *rest;
    const char *base;
    uint64_t edges; /* of the 64 bytes from `base`, the first of each word and the one after it */
};

MR_INLINE_ uint64_t mr_word_edges_(const char *data, size_t size)
{
    uint64_t spaces = mr_scan_spaces_(data) | mr_scan_spaces_(data + 16) << 16 |
                      mr_scan_spaces_(data + 32) << 32 | mr_scan_spaces_(data + 48) << 48;
    spaces |= -(uint64_t)(size < 64) << size % 64;
    return spaces ^ (spaces << 1 | 1);
}

/* Takes the next word off `rest`; false if there is none. ASCII white space divides words. */
MR_INLINE_ bool mr_next_word(mr_value *rest, mr_value *word)
{
    static _Thread_local struct mr_words_ ahead __attribute__((tls_model("initial-exec")));
    mr_require_(mr_is_string_(*rest), "mr_next_word", "text", *rest);
    uint64_t starts = ahead.edges, ends = starts & (starts - 1);
    if (MR_RARELY_(rest->padded_ != MR_SCANNED_) || MR_RARELY_(rest->data != ahead.rest) ||
        MR_RARELY_(!ends)) {
        if (rest->size == 0 || !rest->padded_)
            return mr_next_word_bytewise_(rest, word);
        starts = mr_word_edges_(rest->data, rest->size);
        ends = starts & (starts - 1);
        if (!ends)
            return mr_next_word_bytewise_(rest, word);
        ahead.base = rest->data;
    }
    const char *start = ahead.base + (unsigned)__builtin_ctzll(starts);
    const char *end = ahead.base + (unsigned)__builtin_ctzll(ends);
    ahead.edges = ends & (ends - 1);
    ahead.rest = end;
    *word = (mr_value){
        .data = start, .size = (uint32_t)(end - start), .type = rest->type, .padded_ = MR_PADDED_};
    *rest = (mr_value){.data = end,
                       .size = rest->size - (uint32_t)(end - rest->data),
                       .type = rest->type,
                       .padded_ = MR_SCANNED_};
    return true;
}

/* Where `byte` first stands, or the size of the text. */
MR_INLINE_ size_t mr_find_(mr_value text, char byte)
{
    if (text.padded_) {
        uint64_t found = mr_scan_for_(text.data, byte) | mr_scan_for_(text.data + 16, byte) << 16 |
                         mr_scan_for_(text.data + 32, byte) << 32 |
                         mr_scan_for_(text.data + 48, byte) << 48;
        size_t first = (unsigned)__builtin_ctzll(found | UINT64_C(1) << 63);
        first = first < text.size ? first : text.size;
        if (first < 63)
            return first;
    }
    const char *found = (const char *)memchr(text.data, byte, text.size);
    return found ? (size_t)(found - text.data) : text.size;
}

/* Takes what stands before the next `separator` off `rest`. Fields may be empty. The last one
 * leaves `rest` null, and the call after that returns false. */
MR_INLINE_ bool mr_next_field(mr_value *rest, char separator, mr_value *field)
{
    if (rest->type == MR_NULL) {
        *field = mr_string("");
        return false;
    }
    mr_require_(mr_is_string_(*rest), "mr_next_field", "text", *rest);
    size_t size = mr_find_(*rest, separator);
    mr_value text = *rest;
    *field = mr_piece_(text, 0, size);
    *rest = size < text.size ? mr_piece_(text, size + 1, text.size - size - 1) : mr_null();
    return true;
}

/* True if all of `text` is a decimal integer, with or without a sign, that fits. */
MR_INLINE_ bool mr_parse_long(mr_value text, int64_t *number)
{
    mr_require_(mr_is_string_(text), "mr_parse_long", "text", text);
    bool negative = text.size > 0 && text.data[0] == '-';
    size_t first = negative || (text.size > 0 && text.data[0] == '+');
    int64_t total = 0;
    *number = 0;
    for (size_t i = first; i < text.size; i++) {
        int digit = text.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(total, 10, &total) ||
            __builtin_add_overflow(total, negative ? -digit : digit, &total))
            return false;
    }
    *number = total;
    return text.size > first;
}

/* True if all of `text` is a number as strtod reads it. */
MR_INLINE_ bool mr_parse_double(mr_value text, double *number)
{
    mr_require_(mr_is_string_(text), "mr_parse_double", "text", text);
    return mr_library_.engine->parse_double(text, number);
}

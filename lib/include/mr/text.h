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

/* Where the run of white space, or of anything else, that is at `from` ends. */
MR_INLINE_ size_t mr_run_end_(mr_value text, size_t from, bool of_spaces)
{
    for (size_t step = 16; step == 16 && from + (text.padded_ ? 1 : 16) <= text.size; from += step)
        step = (unsigned)__builtin_ctzll(
            (mr_scan_spaces_(text.data + from) ^ -(uint64_t)of_spaces) | 1 << 16);
    while (from < text.size && mr_is_space_(text.data[from]) == of_spaces)
        from++;
    return from < text.size ? from : text.size;
}

MR_INLINE_ bool mr_next_word_slowly_(mr_value *rest, mr_value *word)
{
    size_t start = mr_run_end_(*rest, 0, true), end = mr_run_end_(*rest, start, false);
    *word = mr_piece_(*rest, start, end - start);
    *rest = mr_piece_(*rest, end, rest->size - end);
    return end > start;
}

/* What a scan of 64 bytes has found ahead of the `rest` that was last returned. Scanning afresh
 * for each piece would make it wait for the one before. Any other `rest` just starts a new scan. */
struct mr_ahead_ {
    const char *rest;
    const char *base;
    uint64_t found; /* a bit for each byte from `base`, even past the text's end */
    char separator;
};

/* Weak, so that a library of several source files has one of each. */
#define MR_PER_THREAD_                                                                             \
    __attribute__((weak, visibility("hidden"), tls_model("initial-exec"))) _Thread_local
MR_PER_THREAD_ struct mr_ahead_ mr_words_ahead_;
MR_PER_THREAD_ struct mr_ahead_ mr_fields_ahead_;

/* The first byte of each word, and the one after it. */
MR_INLINE_ uint64_t mr_word_edges_(const char *data)
{
    uint64_t spaces = mr_scan_spaces_(data) | mr_scan_spaces_(data + 16) << 16 |
                      mr_scan_spaces_(data + 32) << 32 | mr_scan_spaces_(data + 48) << 48;
    return spaces ^ (spaces << 1 | 1);
}

/* Takes the next word off `rest`; false if there is none. ASCII white space divides words. */
MR_INLINE_ bool mr_next_word(mr_value *rest, mr_value *word)
{
    mr_require_(mr_is_string_(*rest), "mr_next_word", "text", *rest);
    struct mr_ahead_ *ahead = &mr_words_ahead_;
    uint64_t starts = ahead->found, ends = starts & (starts - 1);
    if (MR_RARELY_(rest->size == 0))
        return mr_next_word_slowly_(rest, word);
    if (MR_RARELY_(rest->padded_ != MR_IN_WORDS_) || MR_RARELY_(rest->data != ahead->rest) ||
        MR_RARELY_(!ends)) {
        starts = rest->padded_ ? mr_word_edges_(rest->data) : 0;
        ends = starts & (starts - 1);
        if (!ends)
            return mr_next_word_slowly_(rest, word);
        ahead->base = rest->data;
    }
    const char *start = ahead->base + (unsigned)__builtin_ctzll(starts);
    const char *end = ahead->rest = ahead->base + (unsigned)__builtin_ctzll(ends);
    ahead->found = ends & (ends - 1);
    uint32_t taken = (uint32_t)(end - rest->data);
    if (MR_RARELY_(taken > rest->size))
        return mr_next_word_slowly_(rest, word);
    *word = (mr_value){
        .data = start, .size = (uint32_t)(end - start), .type = rest->type, .padded_ = MR_PADDED_};
    *rest = (mr_value){
        .data = end, .size = rest->size - taken, .type = rest->type, .padded_ = MR_IN_WORDS_};
    return true;
}

MR_INLINE_ uint64_t mr_separators_(const char *data, char byte)
{
    return mr_scan_for_(data, byte) | mr_scan_for_(data + 16, byte) << 16 |
           mr_scan_for_(data + 32, byte) << 32 | mr_scan_for_(data + 48, byte) << 48;
}

/* At least the size of `rest` if it holds no separator. */
MR_INLINE_ size_t mr_field_size_(mr_value rest, char separator)
{
    struct mr_ahead_ *ahead = &mr_fields_ahead_;
    uint64_t found = ahead->found;
    if (rest.padded_ != MR_IN_FIELDS_ || rest.data != ahead->rest ||
        separator != ahead->separator || !found) {
        found = rest.padded_ ? mr_separators_(rest.data, separator) : 0;
        *ahead = (struct mr_ahead_){.base = rest.data, .separator = separator};
    }
    if (MR_RARELY_(!found)) {
        const char *end = (const char *)memchr(rest.data, separator, rest.size);
        return end ? (size_t)(end - rest.data) : rest.size;
    }
    const char *end = ahead->base + (unsigned)__builtin_ctzll(found);
    ahead->found = found & (found - 1);
    ahead->rest = end + 1;
    return (size_t)(end - rest.data);
}

/* Takes what stands before the next `separator` off `rest`. Fields may be empty. The last one
 * leaves `rest` null, and the call after that returns false. */
MR_INLINE_ bool mr_next_field(mr_value *rest, char separator, mr_value *field)
{
    mr_value text = *rest;
    if (text.type == MR_NULL) {
        *field = mr_string("");
        return false;
    }
    mr_require_(mr_is_string_(text), "mr_next_field", "text", text);
    size_t size = mr_field_size_(text, separator);
    if (size >= text.size) {
        *field = mr_piece_(text, 0, text.size);
        *rest = mr_null();
        return true;
    }
    *field = mr_piece_(text, 0, size);
    *rest = mr_piece_(text, size + 1, text.size - size - 1);
    rest->padded_ = text.padded_ ? MR_IN_FIELDS_ : 0;
    return true;
}

/* True if all of `text` is a decimal integer, with or without a sign, that fits. */
MR_INLINE_ bool mr_parse_long(mr_value text, int64_t *number)
{
    mr_require_(mr_is_string_(text), "mr_parse_long", "text", text);
    bool negative = text.size > 0 && text.data[0] == '-';
    size_t first = negative || (text.size > 0 && text.data[0] == '+');
    uint64_t total = 0;
    *number = 0;
    for (size_t i = first; i < text.size; i++) {
        unsigned digit = (unsigned)text.data[i] - '0';
        if (digit > 9 || total > (uint64_t)INT64_MAX / 10)
            return false;
        total = 10 * total + digit;
    }
    if (total > (uint64_t)INT64_MAX + negative)
        return false;
    *number = (int64_t)(negative ? 0 - total : total);
    return text.size > first;
}

/* True if all of `text` is a number as strtod reads it. */
MR_INLINE_ bool mr_parse_double(mr_value text, double *number)
{
    mr_require_(mr_is_string_(text), "mr_parse_double", "text", text);
    return mr_library_.engine->parse_double(text, number);
}

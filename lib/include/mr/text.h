/* mr/text.h: taking text apart. Include <mr/job.h>.
 * Every piece points into the text that it came from, and lives as long. */
#pragma once

#include "value.h"

/* Define MR_PORTABLE to scan without vector instructions. */
#if defined(__SSE2__) && !defined(MR_PORTABLE)
#include <emmintrin.h>

/* A bit for each of 16 bytes that is a space or a control character. */
MR_INLINE_ uint32_t mr_blanks_(const char *data)
{
    __m128i bytes = _mm_loadu_si128((const __m128i *)data);
    __m128i lowered = _mm_min_epu8(bytes, _mm_set1_epi8(' '));
    return (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(lowered, bytes));
}
#else
MR_INLINE_ uint32_t mr_blanks_(const char *data)
{
    const uint64_t ones = 0x0101010101010101, tops = 0x80 * ones;
    uint32_t blanks = 0;
    for (int half = 0; half < 16; half += 8) {
        uint64_t bytes;
        memcpy(&bytes, data + half, sizeof bytes);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
        bytes = __builtin_bswap64(bytes);
#endif
        uint64_t low = ~(((bytes | tops) - (' ' + 1) * ones) | bytes) & tops;
        blanks |= (uint32_t)((low >> 7) * 0x0102040810204080 >> 56) << half;
    }
    return blanks;
}
#endif

MR_INLINE_ bool mr_is_space_(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

MR_INLINE_ mr_value mr_piece_(mr_value text, size_t start, size_t size)
{
    text.data += start;
    text.size = (uint32_t)size;
    return text;
}

/* Up to `size` bytes from `start`; fewer, or none, where the text ends sooner. */
MR_INLINE_ mr_value mr_slice(mr_value text, size_t start, size_t size)
{
    mr_require_(mr_is_string_(text), "mr_slice", "text", text);
    start = start < text.size ? start : text.size;
    return mr_piece_(text, start, size < text.size - start ? size : text.size - start);
}

/* Takes the next word off `rest`; false if there is none. ASCII white space divides words. */
MR_INLINE_ bool mr_next_word(mr_value *rest, mr_value *word)
{
    mr_require_(mr_is_string_(*rest), "mr_next_word", "text", *rest);
    size_t start = 0, end = 0;
    if (rest->padded_) {
        end = (unsigned)__builtin_ctz(mr_blanks_(rest->data) | 1u << 16);
        if (__builtin_expect(end < rest->size && end > 0 && rest->data[end] == ' ', 1)) {
            *word = mr_piece_(*rest, 0, end);
            *rest = mr_piece_(*rest, end + 1, rest->size - end - 1);
            return true;
        }
        end = end < rest->size ? end : rest->size;
    }
    if (end == 0) {
        while (start < rest->size && mr_is_space_(rest->data[start]))
            start++;
        end = start;
    }
    while (end < rest->size && !mr_is_space_(rest->data[end]))
        end++;
    size_t next = end + (end < rest->size);
    *word = mr_piece_(*rest, start, end - start);
    *rest = mr_piece_(*rest, next, rest->size - next);
    return end > start;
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
    const char *found = (const char *)memchr(rest->data, separator, rest->size);
    size_t size = found ? (size_t)(found - rest->data) : rest->size;
    *field = mr_piece_(*rest, 0, size);
    *rest = found ? mr_piece_(*rest, size + 1, rest->size - size - 1) : mr_null();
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

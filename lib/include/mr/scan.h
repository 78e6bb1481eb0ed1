/* mr/scan.h: looking at 16 bytes at once. Jobs use nothing here by name.
 *
 * Each function gives one bit for each byte, the first byte's lowest.
 * Define MR_PORTABLE to do without vector instructions. */
#pragma once

#if defined(__SSE2__) && !defined(MR_PORTABLE)
#include <emmintrin.h>

MR_INLINE_ __m128i mr_load_(const char *data)
{
    return _mm_loadu_si128((const __m128i *)data);
}

MR_INLINE_ uint64_t mr_scan_same_(const char *a, const char *b)
{
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(mr_load_(a), mr_load_(b)));
}

MR_INLINE_ uint64_t mr_scan_for_(const char *data, char byte)
{
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(mr_load_(data), _mm_set1_epi8(byte)));
}

/* ASCII white space. */
MR_INLINE_ uint64_t mr_scan_spaces_(const char *data)
{
    __m128i bytes = mr_load_(data);
    __m128i tab_lowest = _mm_add_epi8(bytes, _mm_set1_epi8(128 - '\t'));
    __m128i controls = _mm_cmplt_epi8(tab_lowest, _mm_set1_epi8(-128 + '\r' - '\t' + 1));
    __m128i spaces = _mm_cmpeq_epi8(bytes, _mm_set1_epi8(' '));
    return (unsigned)_mm_movemask_epi8(_mm_or_si128(controls, spaces));
}

#else
#define MR_EACH_BYTE_(byte) (UINT64_C(0x0101010101010101) * (unsigned char)(byte))

MR_INLINE_ uint64_t mr_load_(const char *data)
{
    uint64_t bytes;
    memcpy(&bytes, data, sizeof bytes);
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(bytes) : bytes;
}

/* Of eight bytes, those below `limit`, which is at most 128. */
MR_INLINE_ uint64_t mr_below_(uint64_t bytes, char limit)
{
    const uint64_t tops = MR_EACH_BYTE_(0x80), gather_tops = 0x0002040810204081;
    return (~(((bytes | tops) - MR_EACH_BYTE_(limit)) | bytes) & tops) * gather_tops >> 56;
}

MR_INLINE_ uint64_t mr_scan_same_(const char *a, const char *b)
{
    return mr_below_(mr_load_(a) ^ mr_load_(b), 1) | mr_below_(mr_load_(a + 8) ^ mr_load_(b + 8), 1)
                                                         << 8;
}

MR_INLINE_ uint64_t mr_scan_for_(const char *data, char byte)
{
    return mr_below_(mr_load_(data) ^ MR_EACH_BYTE_(byte), 1) |
           mr_below_(mr_load_(data + 8) ^ MR_EACH_BYTE_(byte), 1) << 8;
}

MR_INLINE_ uint64_t mr_scan_below_(const char *data, char limit)
{
    return mr_below_(mr_load_(data), limit) | mr_below_(mr_load_(data + 8), limit) << 8;
}

MR_INLINE_ uint64_t mr_scan_spaces_(const char *data)
{
    return mr_scan_for_(data, ' ') | (mr_scan_below_(data, '\r' + 1) ^ mr_scan_below_(data, '\t'));
}
#endif

/* How many of the first `limit` bytes agree. Reads up to 32 bytes past them. */
MR_INLINE_ size_t mr_common_prefix_(const char *a, const char *b, size_t limit)
{
    size_t same = 0, step;
    do {
        uint64_t equal =
            mr_scan_same_(a + same, b + same) | mr_scan_same_(a + same + 16, b + same + 16) << 16;
        same += step = (unsigned)__builtin_ctzll(~equal);
    } while (step == 32 && same < limit);
    return same < limit ? same : limit;
}

/* Copies `size` bytes, or 32 if that is more, which spares short strings a call and a loop. */
MR_INLINE_ void mr_copy_padded_(char *to, const char *from, size_t size)
{
    if (size > 256) {
        memcpy(to, from, size);
        return;
    }
    size_t last = size > 32 ? size - 32 : 0;
    for (size_t done = 0; done < last; done += 32)
        memcpy(to + done, from + done, 32);
    memcpy(to + last, from + last, 32);
}

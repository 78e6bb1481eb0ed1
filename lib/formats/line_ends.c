#include "formats/line_ends.h"

#include <endian.h>
#include <string.h>
#include <sys/param.h>

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* `mask_of` sets a bit for each CR or LF in a block. */
static ALWAYS_INLINE size_t find(uint64_t (*mask_of)(const char *), const char *text, uint32_t size,
                                 uint32_t *ends, size_t max)
{
    const uint64_t last_bit = UINT64_C(1) << (LINE_ENDS_BLOCK - 1);
    size_t count = 0;
    for (uint32_t at = 0; at < size && count < max; at += LINE_ENDS_BLOCK) {
        uint64_t mask = mask_of(text + at);
        if (size - at < LINE_ENDS_BLOCK)
            mask &= (UINT64_C(1) << (size - at)) - 1;

        /* Four are stored whether they are there or not: a branch on each would be mispredicted. */
        uint32_t *next = ends + count;
        count += (size_t)__builtin_popcountll(mask);
        do {
#pragma GCC unroll 4
            for (int i = 0; i < 4; i++, mask &= mask - 1)
                *next++ = at + (uint32_t)__builtin_ctzll(mask | last_bit);
        } while (mask);
    }
    return MIN(count, max);
}

/* Sets the top bit of each byte that is not zero. */
static ALWAYS_INLINE uint64_t mark_nonzero(uint64_t word)
{
    return ((word & EACH_BYTE(0x7F)) + EACH_BYTE(0x7F)) | word;
}

static ALWAYS_INLINE uint64_t portable_mask(const char *block)
{
    const uint64_t gather_top_bits = UINT64_C(0x0002040810204081);
    uint64_t mask = 0;
    for (size_t at = 0; at < LINE_ENDS_BLOCK; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, block + at, sizeof word);
        word = le64toh(word);
        uint64_t others =
            mark_nonzero(word ^ EACH_BYTE('\n')) & mark_nonzero(word ^ EACH_BYTE('\r'));
        mask |= ((~others & EACH_BYTE(0x80)) * gather_top_bits >> 56) << at;
    }
    return mask;
}

size_t line_ends_find_portably(const char *text, uint32_t size, uint32_t *ends, size_t max)
{
    return find(portable_mask, text, size, ends, max);
}

#ifdef __x86_64__
#include <immintrin.h>

#define WITH_AVX2 __attribute__((target("avx2,bmi,popcnt")))

WITH_AVX2 static ALWAYS_INLINE uint64_t avx2_half_mask(const char *half)
{
    __m256i bytes = _mm256_loadu_si256((const __m256i *)half);
    __m256i found = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\n')),
                                    _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\r')));
    return (uint32_t)_mm256_movemask_epi8(found);
}

WITH_AVX2 static ALWAYS_INLINE uint64_t avx2_mask(const char *block)
{
    return avx2_half_mask(block) | avx2_half_mask(block + 32) << 32;
}

WITH_AVX2 static size_t find_with_avx2(const char *text, uint32_t size, uint32_t *ends, size_t max)
{
    return find(avx2_mask, text, size, ends, max);
}
#endif

size_t line_ends_find(const char *text, uint32_t size, uint32_t *ends, size_t max)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi"))
        return find_with_avx2(text, size, ends, max);
#endif
    return line_ends_find_portably(text, size, ends, max);
}

/* hash.h: Hadoop's hashCode for each type, by which keys land in the same parts as there. */
#pragma once

#include "mapreduce/record/bytes.h"

static inline uint32_t hadoop_hash_bytewise(struct slice text)
{
    uint32_t hash = 1;
    for (size_t i = 0; i < text.size; i++)
        hash = 31 * hash + (uint32_t)(int8_t)text.data[i];
    return hash;
}

#ifdef __SSE2__
#include <emmintrin.h>

/* Takes 16 steps of that loop at once. */
static inline uint32_t hadoop_hash_block(uint32_t hash, __m128i bytes)
{
    const uint32_t power_4 = 31 * 31 * 31 * 31, power_8 = power_4 * power_4;
    __m128i firsts = _mm_srai_epi16(_mm_slli_epi16(bytes, 8), 8);
    __m128i pairs =
        _mm_add_epi16(_mm_mullo_epi16(firsts, _mm_set1_epi16(31)), _mm_srai_epi16(bytes, 8));
    __m128i fours = _mm_madd_epi16(pairs, _mm_set1_epi32(1 << 16 | 31 * 31));
    __m128i eights = _mm_add_epi32(_mm_mul_epu32(fours, _mm_set1_epi32((int)power_4)),
                                   _mm_srli_epi64(fours, 32));
    hash = hash * power_8 + (uint32_t)_mm_cvtsi128_si32(eights);
    return hash * power_8 + (uint32_t)_mm_cvtsi128_si32(_mm_srli_si128(eights, 8));
}

/* `text` must be padded. */
static inline uint32_t hadoop_hash_string(struct slice text)
{
    /* Each zero that fills the last block multiplies the hash by 31. These are the powers of its
     * inverse, modulo 2^32. */
    static const uint32_t undo_zeros[] = {
        0x00000001, 0xbdef7bdf, 0xcc520c41, 0xd50ae79f, 0x723a2881, 0x7f8e435f,
        0x7ffc54c1, 0x56b58f1f, 0x44dc9101, 0x12bccadf, 0x111edd41, 0x4adff69f,
        0x76073981, 0x355b125f, 0x85d9a5c1, 0x676a1e1f, 0x13da2201};
    uint32_t hash = 1;
    for (; text.size > 16; text.data += 16, text.size -= 16)
        hash = hadoop_hash_block(hash, _mm_loadu_si128((const __m128i *)text.data));
    __m128i places = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    __m128i kept = _mm_cmplt_epi8(places, _mm_set1_epi8((char)text.size));
    __m128i last = _mm_and_si128(_mm_loadu_si128((const __m128i *)text.data), kept);
    return hadoop_hash_block(hash, last) * undo_zeros[16 - text.size];
}
#else
#define hadoop_hash_string hadoop_hash_bytewise
#endif

/* Hadoop takes only the low half of a long or a double. */
static inline uint32_t hadoop_hash_field(mr_value field)
{
    return mr_is_string_(field) ? hadoop_hash_string((struct slice){field.data, field.size})
                                : (uint32_t)field.integer_;
}

/* Of a decoded key. A tuple's is of its first `fields` fields, or of all if that is 0. */
static inline uint32_t hadoop_hash(mr_value key, unsigned fields)
{
    if (key.type != MR_FIELDS)
        return hadoop_hash_field(key);
    uint32_t hash = 0;
    for (unsigned i = 0; i < (fields ? fields : key.size); i++)
        hash = 31 * hash + hadoop_hash_field(key.fields_[i]);
    return hash;
}

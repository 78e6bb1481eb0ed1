#include "tests/bench/tools/random.h"

static uint64_t state;

/* The SplitMix64 algorithm. */
static uint64_t next(void)
{
    uint64_t x = state += 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

void random_seed(uint64_t seed)
{
    state = seed;
    state = next();
}

uint32_t random_below(uint32_t bound)
{
    return (uint32_t)((next() >> 32) * bound >> 32);
}

/* Picks an octave [low, 2 * low) and a rank in it, and keeps that with odds low / rank. */
uint32_t random_zipf(uint32_t bound)
{
    uint32_t octaves = 32 - (uint32_t)__builtin_clz(bound);
    for (;;) {
        uint32_t low = 1U << random_below(octaves);
        uint32_t rank = low + random_below(low);
        if (rank <= bound && random_below(rank) < low)
            return rank - 1;
    }
}

/* random.h: numbers that depend on the seed alone, on every machine. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

/* From `low` to `high`, both included. A 64-bit congruential generator's upper bits. */
static inline int random_between(struct random *random, int low, int high)
{
    random->state = random->state * 6364136223846793005 + 1442695040888963407;
    return low + (int)(((random->state >> 32) * (uint64_t)(high - low + 1)) >> 32);
}

static inline bool random_chance(struct random *random, int percent)
{
    return random_between(random, 0, 99) < percent;
}

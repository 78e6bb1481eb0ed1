/* random.h: one seeded sequence, in integer arithmetic so that it is the same on every machine. */
#pragma once

#include <stdint.h>

void random_seed(uint64_t seed);

/* From 0 to `bound` - 1, each as likely as the next. */
uint32_t random_below(uint32_t bound);

/* From 0 to `bound` - 1, where the odds of n go as 1 / (n + 1). */
uint32_t random_zipf(uint32_t bound);

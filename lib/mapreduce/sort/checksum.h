/* checksum.h: the checksum of spilled and shuffled data, which is XXH3. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t checksum_of(const void *data, size_t size);

/* The same function, compiled for x86-64 processors that have AVX2. */
uint64_t checksum_with_avx2(const void *data, size_t size);

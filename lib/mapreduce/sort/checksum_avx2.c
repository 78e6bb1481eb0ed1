#include "mapreduce/sort/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t checksum_with_avx2(const void *data, size_t size)
{
    return XXH3_64bits(data, size);
}

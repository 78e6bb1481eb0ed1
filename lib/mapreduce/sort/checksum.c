#include "mapreduce/sort/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t checksum_of(const void *data, size_t size)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return checksum_with_avx2(data, size);
#endif
    return XXH3_64bits(data, size);
}

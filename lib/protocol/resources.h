/* resources.h: an amount of memory and CPU. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct resources {
    int64_t memory_mb;
    int64_t vcores;
};

static inline struct resources resources_add(struct resources a, struct resources b)
{
    return (struct resources){a.memory_mb + b.memory_mb, a.vcores + b.vcores};
}

static inline struct resources resources_subtract(struct resources a, struct resources b)
{
    return (struct resources){a.memory_mb - b.memory_mb, a.vcores - b.vcores};
}

static inline struct resources resources_max(struct resources a, struct resources b)
{
    return (struct resources){a.memory_mb > b.memory_mb ? a.memory_mb : b.memory_mb,
                              a.vcores > b.vcores ? a.vcores : b.vcores};
}

static inline bool resources_fit(struct resources wanted, struct resources room)
{
    return wanted.memory_mb <= room.memory_mb && wanted.vcores <= room.vcores;
}

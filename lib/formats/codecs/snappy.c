/* Hadoop's snappy files. */
#include <snappy-c.h>

#include "base/install.h"
#include "formats/codecs/hadoop_frames.h"

static size_t pack(void **state, const void *data, size_t size, void *packed, size_t capacity)
{
    return snappy_compress(data, size, packed, &capacity) == SNAPPY_OK ? capacity : 0;
}

static ssize_t unpack(void **state, const void *packed, size_t size, void *data, size_t capacity)
{
    return snappy_uncompress(packed, size, data, &capacity) == SNAPPY_OK ? (ssize_t)capacity : -1;
}

static void *create(void)
{
    static const struct block_ops blocks = {pack, unpack};
    return hadoop_frames_create(&blocks);
}

MODULE_EXPORT const struct codec_ops snappy_ops = {
    .decoder = {create, hadoop_frames_decode, hadoop_frames_destroy},
    .encoder = {create, hadoop_frames_encode, hadoop_frames_destroy},
};

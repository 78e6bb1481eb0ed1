#include "formats/block_codec.h"

int block_codec_open(const struct conf *conf, struct block_codec **codec, struct error *err)
{
    *codec = NULL;
    return 0;
}

void block_codec_free(struct block_codec *codec)
{
    free(codec);
}

size_t block_codec_pack(struct block_codec *codec, const void *data, size_t size, void *packed,
                        size_t capacity)
{
    return 0;
}

int block_codec_unpack(struct block_codec *codec, const void *packed, size_t packed_size,
                       void *data, size_t size, struct error *err)
{
    return error_set(err, ERR_INVALID, "no codec is in use");
}

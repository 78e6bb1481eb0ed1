#include "formats/block_codec.h"

#include "formats/codec.h"

struct block_codec {
    const char *name;
    const struct block_ops *ops;
    void *state;
};

int block_codec_open(const struct conf *conf, struct block_codec **codec, struct error *err)
{
    *codec = NULL;
    const struct codec *chosen;
    if (codec_for_map_output(conf, &chosen, err) < 0)
        return -1;
    if (!chosen)
        return 0;
    const struct codec_ops *ops = codec_load(chosen, err);
    if (!ops)
        return -1;
    *codec = xmalloc(sizeof **codec);
    **codec = (struct block_codec){chosen->name, ops->blocks};
    return 0;
}

void block_codec_free(struct block_codec *codec)
{
    if (codec && codec->state)
        codec->ops->release(codec->state);
    free(codec);
}

size_t block_codec_pack(struct block_codec *codec, const void *data, size_t size, void *packed,
                        size_t capacity)
{
    return codec->ops->pack(&codec->state, data, size, packed, capacity);
}

int block_codec_unpack(struct block_codec *codec, const void *packed, size_t packed_size,
                       void *data, size_t size, struct error *err)
{
    if (codec->ops->unpack(&codec->state, packed, packed_size, data, size) != (ssize_t)size)
        return error_set(err, ERR_FAILED, "a block of %s data is damaged", codec->name);
    return 0;
}

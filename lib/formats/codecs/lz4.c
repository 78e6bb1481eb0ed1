/* LZ4 blocks, and Hadoop's lz4 files. The `lz4` command gives the same suffix to a format of its
 * own, which is read too. */
#include <lz4.h>
#include <lz4frame.h>
#include <string.h>
#include <sys/param.h>

#include "base/install.h"
#include "formats/codecs/hadoop_frames.h"

/* The file's first bytes decide which of the two is made. */
struct decoder {
    LZ4F_dctx *standard;
    void *hadoop;
};

static size_t pack(void **state, const void *data, size_t size, void *packed, size_t capacity)
{
    if (size > LZ4_MAX_INPUT_SIZE)
        return 0;
    return (size_t)LZ4_compress_default(data, packed, (int)size, (int)MIN(capacity, INT32_MAX));
}

static ssize_t unpack(void **state, const void *packed, size_t size, void *data, size_t capacity)
{
    if (size > INT32_MAX)
        return -1;
    int result = LZ4_decompress_safe(packed, data, (int)size, (int)MIN(capacity, INT32_MAX));
    return MAX(result, -1);
}

static const struct block_ops blocks = {pack, unpack};

static void *create_frames(void)
{
    return hadoop_frames_create(&blocks);
}

static void *create_decoder(void)
{
    return xcalloc(1, sizeof(struct decoder));
}

static int decode_standard(LZ4F_dctx *context, struct codec_buffers *io, struct error *err)
{
    size_t taken = io->in_size, given = io->out_size;
    size_t status = LZ4F_decompress(context, io->out, &given, io->in, &taken, NULL);
    if (LZ4F_isError(status))
        return error_set(err, ERR_INVALID, "%s", LZ4F_getErrorName(status));
    codec_advance(io, taken, given);
    return status == 0 ? CODEC_ENDED : CODEC_MORE;
}

static int decode(void *state, struct codec_buffers *io, struct error *err)
{
    static const uint8_t magic[] = {0x04, 0x22, 0x4D, 0x18};
    struct decoder *decoder = state;
    if (!decoder->standard && !decoder->hadoop) {
        if (io->in_size < sizeof magic || memcmp(io->in, magic, sizeof magic) != 0)
            decoder->hadoop = create_frames();
        else if (LZ4F_isError(LZ4F_createDecompressionContext(&decoder->standard, LZ4F_VERSION)))
            out_of_memory();
    }
    return decoder->hadoop ? hadoop_frames_decode(decoder->hadoop, io, err)
                           : decode_standard(decoder->standard, io, err);
}

static void destroy_decoder(void *state)
{
    struct decoder *decoder = state;
    if (decoder->hadoop)
        hadoop_frames_destroy(decoder->hadoop);
    LZ4F_freeDecompressionContext(decoder->standard);
    free(decoder);
}

MODULE_EXPORT const struct codec_ops lz4_ops = {
    .decoder = {create_decoder, decode, destroy_decoder},
    .encoder = {create_frames, hadoop_frames_encode, hadoop_frames_destroy},
    .blocks = &blocks,
};

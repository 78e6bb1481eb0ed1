/* bzip2 files. */
#include <bzlib.h>

#include "base/install.h"
#include "formats/codecs/codec_ops.h"

static void *create_stream(void)
{
    return xcalloc(1, sizeof(bz_stream));
}

static void lend_buffers(bz_stream *stream, const struct codec_buffers *io)
{
    stream->next_in = (char *)io->in;
    stream->avail_in = (unsigned)io->in_size;
    stream->next_out = (char *)io->out;
    stream->avail_out = (unsigned)io->out_size;
}

static int take_result(const bz_stream *stream, int status, struct codec_buffers *io,
                       struct error *err)
{
    codec_advance(io, io->in_size - stream->avail_in, io->out_size - stream->avail_out);
    if (status == BZ_MEM_ERROR)
        out_of_memory();
    if (status < 0)
        return error_set(err, ERR_INVALID, "%s",
                         status == BZ_DATA_ERROR_MAGIC ? "a header was expected"
                                                       : "a block is malformed");
    return status == BZ_STREAM_END ? CODEC_ENDED : CODEC_MORE;
}

static int decode(void *state, struct codec_buffers *io, struct error *err)
{
    bz_stream *stream = state;
    if (!stream->state && BZ2_bzDecompressInit(stream, 0, 0) != BZ_OK)
        out_of_memory();
    lend_buffers(stream, io);
    int result = take_result(stream, BZ2_bzDecompress(stream), io, err);
    if (result == CODEC_ENDED)
        BZ2_bzDecompressEnd(stream);
    return result;
}

static void destroy_decoder(void *stream)
{
    BZ2_bzDecompressEnd(stream);
    free(stream);
}

static int encode(void *state, struct codec_buffers *io, struct error *err)
{
    enum {
        BLOCK_SIZE_100K = 9
    };
    bz_stream *stream = state;
    if (!stream->state && BZ2_bzCompressInit(stream, BLOCK_SIZE_100K, 0, 0) != BZ_OK)
        out_of_memory();
    lend_buffers(stream, io);
    int result =
        take_result(stream, BZ2_bzCompress(stream, io->last ? BZ_FINISH : BZ_RUN), io, err);
    if (result == CODEC_ENDED)
        BZ2_bzCompressEnd(stream);
    return result;
}

static void destroy_encoder(void *stream)
{
    BZ2_bzCompressEnd(stream);
    free(stream);
}

MODULE_EXPORT const struct codec_ops bzip2_ops = {
    .decoder = {create_stream, decode, destroy_decoder},
    .encoder = {create_stream, encode, destroy_encoder},
};

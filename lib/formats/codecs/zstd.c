/* Zstandard files and blocks. */
#include <zstd.h>

#include "base/install.h"
#include "formats/codecs/codec_ops.h"

enum {
    BLOCK_LEVEL = 1
};

static void *create_decoder(void)
{
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        out_of_memory();
    return context;
}

static void *create_encoder(void)
{
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        out_of_memory();
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    return context;
}

static int decode(void *context, struct codec_buffers *io, struct error *err)
{
    ZSTD_inBuffer in = {io->in, io->in_size};
    ZSTD_outBuffer out = {io->out, io->out_size};
    size_t status = ZSTD_decompressStream(context, &out, &in);
    if (ZSTD_isError(status))
        return error_set(err, ERR_INVALID, "%s", ZSTD_getErrorName(status));
    codec_advance(io, in.pos, out.pos);
    return status == 0 ? CODEC_ENDED : CODEC_MORE;
}

static int encode(void *context, struct codec_buffers *io, struct error *err)
{
    ZSTD_inBuffer in = {io->in, io->in_size};
    ZSTD_outBuffer out = {io->out, io->out_size};
    size_t status =
        ZSTD_compressStream2(context, &out, &in, io->last ? ZSTD_e_end : ZSTD_e_continue);
    if (ZSTD_isError(status))
        return error_set(err, ERR_FAILED, "%s", ZSTD_getErrorName(status));
    codec_advance(io, in.pos, out.pos);
    return io->last && status == 0 ? CODEC_ENDED : CODEC_MORE;
}

static void destroy_decoder(void *context)
{
    ZSTD_freeDCtx(context);
}

static void destroy_encoder(void *context)
{
    ZSTD_freeCCtx(context);
}

struct contexts {
    ZSTD_CCtx *packing;
    ZSTD_DCtx *unpacking;
};

static struct contexts *contexts_of(void **state)
{
    if (!*state) {
        struct contexts *contexts = *state = xmalloc(sizeof *contexts);
        *contexts = (struct contexts){create_encoder(), create_decoder()};
    }
    return *state;
}

static size_t pack(void **state, const void *data, size_t size, void *packed, size_t capacity)
{
    size_t result =
        ZSTD_compressCCtx(contexts_of(state)->packing, packed, capacity, data, size, BLOCK_LEVEL);
    return ZSTD_isError(result) ? 0 : result;
}

static ssize_t unpack(void **state, const void *packed, size_t size, void *data, size_t capacity)
{
    size_t result =
        ZSTD_decompressDCtx(contexts_of(state)->unpacking, data, capacity, packed, size);
    return ZSTD_isError(result) ? -1 : (ssize_t)result;
}

static void release(void *state)
{
    struct contexts *contexts = state;
    destroy_encoder(contexts->packing);
    destroy_decoder(contexts->unpacking);
    free(contexts);
}

MODULE_EXPORT const struct codec_ops zstd_ops = {
    .decoder = {create_decoder, decode, destroy_decoder},
    .encoder = {create_encoder, encode, destroy_encoder},
    .blocks = &(const struct block_ops){pack, unpack, release},
};

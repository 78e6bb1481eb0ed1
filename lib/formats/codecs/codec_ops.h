/* codec_ops.h: what a codec's module exports, as NAME_ops. Each library is in a module of its
 * own, so that a job loads only those it uses. One thread at a time may use a state. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/error.h"

/* Neither size exceeds INT32_MAX. */
struct codec_buffers {
    const uint8_t *in;
    size_t in_size;
    uint8_t *out;
    size_t out_size;
    bool last; /* for encoders: no input follows this */
};

static inline void codec_advance(struct codec_buffers *io, size_t taken, size_t given)
{
    io->in += taken;
    io->in_size -= taken;
    io->out += given;
    io->out_size -= given;
}

enum {
    CODEC_MORE,
    CODEC_ENDED
};

/* One direction of a file format. */
struct stream_ops {
    void *(*create)(void);
    /* Advances the buffers as far as is convenient. Returns CODEC_ENDED when a member has ended
     * and all its output is given, else CODEC_MORE, or -1. After an end it starts on the next. */
    int (*step)(void *state, struct codec_buffers *io, struct error *err);
    void (*destroy)(void *state);
};

/* Single blocks in memory. `state` starts as NULL, and is freed by `release` if that is set. */
struct block_ops {
    /* Returns the packed size, or 0 if that would exceed `capacity`. */
    size_t (*pack)(void **state, const void *data, size_t size, void *packed, size_t capacity);
    /* Returns the unpacked size, or -1 if the block is damaged or would exceed `capacity`. */
    ssize_t (*unpack)(void **state, const void *packed, size_t size, void *data, size_t capacity);
    void (*release)(void *state);
};

struct codec_ops {
    struct stream_ops decoder;
    struct stream_ops encoder;
    const struct block_ops *blocks; /* NULL unless it serves for map output */
};

#include "formats/codecs/hadoop_frames.h"

#include <endian.h>
#include <string.h>
#include <sys/param.h>

enum {
    LENGTH_SIZE = sizeof(uint32_t),
    /* Hadoop reads with a buffer of 256 KiB, which a block that grew in packing must fit too. */
    HADOOP_BUFFER = 256 << 10,
    WRITTEN_BLOCK = 192 << 10,
    LARGEST_BLOCK = 64 << 20,
};

struct bytes {
    uint8_t *data;
    size_t size;
    size_t capacity;
};

struct frames {
    const struct block_ops *blocks;
    struct bytes gathered; /* input, until there is enough to act on */
    struct bytes ready;    /* output */
    size_t given;          /* how much of it the caller has had */
    size_t frame_left;     /* decoding: unpacked bytes that the frame has still to give */
    size_t chunk_size;     /* decoding: 0 while a length is expected */
    bool has_frame;        /* encoding: an empty stream is one frame too */
};

void *hadoop_frames_create(const struct block_ops *blocks)
{
    struct frames *frames = xcalloc(1, sizeof *frames);
    frames->blocks = blocks;
    return frames;
}

void hadoop_frames_destroy(void *state)
{
    struct frames *frames = state;
    free(frames->gathered.data);
    free(frames->ready.data);
    free(frames);
}

static void reserve(struct bytes *bytes, size_t capacity)
{
    if (capacity > bytes->capacity)
        bytes->data = xreallocarray(bytes->data, bytes->capacity = capacity, 1);
}

/* Returns whether it has all `size` bytes now. */
static bool gather(struct bytes *gathered, size_t size, struct codec_buffers *io)
{
    size_t taken = MIN(size - gathered->size, io->in_size);
    reserve(gathered, size);
    memcpy(gathered->data + gathered->size, io->in, taken);
    gathered->size += taken;
    codec_advance(io, taken, 0);
    return gathered->size == size;
}

/* Returns whether the caller has had all that was ready. */
static bool give(struct frames *frames, struct codec_buffers *io)
{
    size_t size = MIN(frames->ready.size - frames->given, io->out_size);
    if (size > 0)
        memcpy(io->out, frames->ready.data + frames->given, size);
    codec_advance(io, 0, size);
    frames->given += size;
    return frames->given == frames->ready.size;
}

static int take_length(struct frames *frames, struct error *err)
{
    uint32_t length;
    memcpy(&length, frames->gathered.data, sizeof length);
    length = be32toh(length);
    if (frames->frame_left == 0)
        frames->frame_left = length;
    else if (length > 0 && length <= LARGEST_BLOCK)
        frames->chunk_size = length;
    else
        return error_set(err, ERR_INVALID, "it does not have Hadoop's framing");
    return 0;
}

static int take_chunk(struct frames *frames, struct error *err)
{
    size_t room = MIN(frames->frame_left, LARGEST_BLOCK);
    reserve(&frames->ready, room);
    ssize_t size = frames->blocks->unpack(NULL, frames->gathered.data, frames->chunk_size,
                                          frames->ready.data, room);
    if (size < 0)
        return error_set(err, ERR_INVALID, "a block is malformed");
    frames->ready.size = (size_t)size;
    frames->frame_left -= (size_t)size;
    frames->given = frames->chunk_size = 0;
    return 0;
}

int hadoop_frames_decode(void *state, struct codec_buffers *io, struct error *err)
{
    struct frames *frames = state;
    while (give(frames, io)) {
        if (!gather(&frames->gathered, frames->chunk_size ? frames->chunk_size : LENGTH_SIZE, io))
            return frames->frame_left == 0 && frames->gathered.size == 0 ? CODEC_ENDED : CODEC_MORE;
        frames->gathered.size = 0;
        if ((frames->chunk_size ? take_chunk : take_length)(frames, err) < 0)
            return -1;
    }
    return CODEC_MORE;
}

static int make_frame(struct frames *frames, struct error *err)
{
    uint32_t lengths[2];
    size_t size = frames->gathered.size;
    reserve(&frames->ready, sizeof lengths + HADOOP_BUFFER);
    size_t packed = frames->blocks->pack(NULL, frames->gathered.data, size,
                                         frames->ready.data + sizeof lengths, HADOOP_BUFFER);
    if (packed == 0)
        return error_set(err, ERR_FAILED, "a block outgrew its frame");
    lengths[0] = htobe32((uint32_t)size);
    lengths[1] = htobe32((uint32_t)packed);
    memcpy(frames->ready.data, lengths, sizeof lengths);
    frames->ready.size = size > 0 ? sizeof lengths + packed : LENGTH_SIZE;
    frames->given = frames->gathered.size = 0;
    frames->has_frame = true;
    return 0;
}

int hadoop_frames_encode(void *state, struct codec_buffers *io, struct error *err)
{
    struct frames *frames = state;
    while (give(frames, io)) {
        if (!gather(&frames->gathered, WRITTEN_BLOCK, io) && !io->last)
            break;
        if (frames->gathered.size == 0 && frames->has_frame) {
            frames->has_frame = false;
            return CODEC_ENDED;
        }
        if (make_frame(frames, err) < 0)
            return -1;
    }
    return CODEC_MORE;
}

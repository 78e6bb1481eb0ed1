/* hadoop_frames.h: the framing that Hadoop puts around blocks of snappy and lz4.
 *
 * A frame is its unpacked length, then chunks that add up to it; a chunk is its packed length,
 * then a block. Lengths are 32 bits, big-endian. There is no checksum and no end mark. */
#pragma once

#include "formats/codecs/codec_ops.h"

/* The state of one direction's stream_ops, for blocks that need no state of their own. */
void *hadoop_frames_create(const struct block_ops *blocks);
int hadoop_frames_decode(void *state, struct codec_buffers *io, struct error *err);
int hadoop_frames_encode(void *state, struct codec_buffers *io, struct error *err);
void hadoop_frames_destroy(void *state);

/* block_codec.h: compression of single blocks in memory, for spills and the shuffle. */
#pragma once

#include "base/error.h"
#include "conf/conf.h"

/* One thread at a time may use one. */
struct block_codec;

/* The codec for map output; sets `codec` to NULL if the settings ask for none. */
int block_codec_open(const struct conf *conf, struct block_codec **codec, struct error *err);
void block_codec_free(struct block_codec *codec);

/* Returns the packed size, or 0 if that would exceed `capacity`. */
size_t block_codec_pack(struct block_codec *codec, const void *data, size_t size, void *packed,
                        size_t capacity);

/* Fails unless `packed` holds exactly `size` bytes. */
int block_codec_unpack(struct block_codec *codec, const void *packed, size_t packed_size,
                       void *data, size_t size, struct error *err);

/* packer.h: compressing and expanding whole streams in memory, one after another. */
#pragma once

#include "formats/codec.h"
#include "mapreduce/record/bytes.h"

/* Works in one direction. Zeroed means closed. It is of no use after a failure. */
struct packer {
    const struct stream_ops *ops;
    void *state;
};

int packer_open(struct packer *packer, const struct codec *codec, bool expands, struct error *err);
void packer_close(struct packer *packer);

/* Appends to `out`. */
int packer_compress(struct packer *packer, struct slice data, struct buffer *out,
                    struct error *err);

/* Replaces what `out` holds. Stops early once that is more than `limit` bytes. */
int packer_expand(struct packer *packer, struct slice packed, size_t limit, struct buffer *out,
                  struct error *err);

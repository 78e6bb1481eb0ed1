/* fetch.h: downloading one upload from the ResourceManager, checking it and unpacking it. */
#pragma once

#include <stdatomic.h>

#include "protocol/launch.h"

struct fetch {
    const char *url, *token;
    struct launch_file file;
    const char *path; /* the file or folder to make */
    int64_t max_unpacked_bytes;
    atomic_bool is_cancelled; /* any thread may set it */
    int64_t bytes_on_disk;    /* the result */
};

/* Blocks, and outwaits a restart of the ResourceManager. A failure may leave `path` behind. */
int fetch_upload(struct fetch *fetch, struct error *err);

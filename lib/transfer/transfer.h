/* transfer.h: bulk downloads, through libcurl. They block, so daemons run them off the loop.
 * libcurl takes 5 ms to load, so it sits in a module that only a download brings in. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Receives the body piece by piece. Failing ends the transfer with that error. */
typedef int transfer_sink_fn(void *arg, const void *data, size_t size, struct error *err);

struct transfer_request {
    const char *url;
    const char *token;
    int64_t offset;
    int64_t length; /* 0 for all the rest; a file that ends sooner gives fewer bytes */
    transfer_sink_fn *sink;
    void *arg;
};

/* Keeps its connections open between downloads. One thread at a time may use a session. */
struct transfer;

/* NULL on failure. */
struct transfer *transfer_open(struct error *err);

/* ERR_NOT_FOUND if the server lacks the file, ERR_UNAVAILABLE if it does not answer or stalls. */
int transfer_get(struct transfer *session, const struct transfer_request *request,
                 struct error *err);

void transfer_close(struct transfer *session);
DEFINE_AUTO(transfer, transfer_close)

/* follow.h: waiting for an application, and saying how it is doing meanwhile. */
#pragma once

#include "client/work/log_stream.h"

struct follow_options {
    bool shows_progress;
    bool shows_steps;
    struct log_stream *logs; /* may be NULL */
};

/* Returns its final view, or NULL if the cluster was lost. */
json_t *follow_app(struct link *link, const char *id, struct follow_options options,
                   struct error *err);

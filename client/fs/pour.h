/* pour.h: moving bytes from one descriptor to another. Failures are reported. */
#pragma once

#include "client/fs/shell.h"

struct spout {
    int fd;
    const char *shown;
};

/* From where `from` stands, to its end or for `limit` bytes. */
int pour(struct shell *shell, struct spout from, struct spout to, int64_t limit);

/* The whole of a file. */
int pour_file(struct shell *shell, const struct item *file, struct spout to);

/* A descriptor for reading, or -1. */
int pour_open(struct shell *shell, const struct item *file);

/* digest.h: the name that an uploaded file goes by. */
#pragma once

#include "protocol/launch.h"

struct digest {
    char text[DIGEST_DIGITS + 1];
};

struct digest digest_bytes(const void *bytes, size_t size);

/* Of the whole file, wherever its offset stands. Blocks. */
int digest_file(int fd, struct digest *digest, struct error *err);

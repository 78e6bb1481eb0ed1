/* listen.h: the socket that a server listens on. */
#pragma once

#include "base/error.h"

struct http_listener {
    int fd;
    int port;
    char address[128]; /* host:port */
    char url[136];
};

/* Listens on "host:port", which must be a loopback address, since nothing is encrypted.
 * Port 0 means `preferred_port` if that is free, and otherwise any. */
int http_listen(const char *address, int preferred_port, struct http_listener *listener,
                struct error *err);

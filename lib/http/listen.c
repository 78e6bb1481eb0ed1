#include "http/listen.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static int resolve_loopback(const char *host, struct sockaddr_in *address, struct error *err)
{
    struct addrinfo *found, wanted = {.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    int result = getaddrinfo(host, NULL, &wanted, &found);
    if (result != 0)
        return error_set(err, ERR_INVALID, "cannot resolve %s: %s", host, gai_strerror(result));
    memcpy(address, found->ai_addr, sizeof *address);
    freeaddrinfo(found);
    if (ntohl(address->sin_addr.s_addr) >> IN_CLASSA_NSHIFT != IN_LOOPBACKNET)
        return error_set(err, ERR_INVALID,
                         "%s is not a loopback address, and tokens would cross the network "
                         "unencrypted; use 127.0.0.1",
                         host);
    return 0;
}

/* Returns the socket, or -1 with errno set. */
static int listen_on(struct sockaddr_in address, int port)
{
    static const int on = 1;
    address.sin_port = htons((uint16_t)port);
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    /* Accepted sockets inherit TCP_NODELAY, without which a long reply waits 40 ms. */
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) < 0 ||
        bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, SOMAXCONN) < 0)
        return -1;
    return take_fd(&fd);
}

int http_listen(const char *address, int preferred_port, struct http_listener *listener,
                struct error *err)
{
    const char *colon = strrchr(address, ':');
    int64_t port;
    if (!colon || !text_to_int(colon + 1, 0, UINT16_MAX, &port))
        return error_set(err, ERR_INVALID, "the address \"%s\" is not host:port", address);
    AUTO_FREE char *host = xstrndup(address, (size_t)(colon - address));
    struct sockaddr_in bound;
    if (resolve_loopback(host, &bound, err) < 0)
        return -1;

    AUTO_CLOSE int fd = listen_on(bound, port ? (int)port : preferred_port);
    if (fd < 0 && port == 0)
        fd = listen_on(bound, 0);
    if (fd < 0 || getsockname(fd, (struct sockaddr *)&bound, &(socklen_t){sizeof bound}) < 0)
        return error_errno(err, "cannot listen on %s", address);

    listener->fd = take_fd(&fd);
    listener->port = ntohs(bound.sin_port);
    snprintf(listener->address, sizeof listener->address, "%s:%d", host, listener->port);
    snprintf(listener->url, sizeof listener->url, "http://%s", listener->address);
    return 0;
}

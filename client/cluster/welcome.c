#include "client/cluster/welcome.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/time.h>

#include "protocol/token_socket.h"

enum {
    TIMEOUT_SECONDS = 20,
    MAX_WELCOME_BYTES = 4096,
};

static int receive(const char *state_dir, char *text, size_t *size, struct error *err)
{
    AUTO_CLOSE int folder = open(state_dir, O_PATH | O_CLOEXEC);
    AUTO_CLOSE int fd = folder < 0 ? -1 : socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_un address = token_socket_address(folder);
    struct timeval timeout = {TIMEOUT_SECONDS};
    ssize_t got = -1;
    if (fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 &&
        connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        got = recv(fd, text, *size, MSG_WAITALL);
    *size = (size_t)got;
    if (got > 0)
        return 0;
    if (got == 0 || errno == ENOENT || errno == ECONNREFUSED || errno == ECONNRESET)
        return error_set(err, ERR_UNAVAILABLE, "no ResourceManager is running in %s", state_dir);
    if (errno == EAGAIN)
        return error_set(err, ERR_FAILED,
                         "the ResourceManager in %s does not answer; `mr cluster stop` ends it",
                         state_dir);
    return error_errno(err, "cannot reach the ResourceManager in %s", state_dir);
}

json_t *welcome_fetch(const char *state_dir, struct error *err)
{
    char text[MAX_WELCOME_BYTES];
    size_t size = sizeof text;
    if (receive(state_dir, text, &size, err) < 0)
        return NULL;
    json_auto_t *welcome = json_loadb(text, size, 0, NULL);
    if (*json_get_string(welcome, "token"))
        return json_incref(welcome);
    error_format(err, ERR_FORBIDDEN, "%s: %s", state_dir, json_get_string(welcome, "error"));
    return NULL;
}

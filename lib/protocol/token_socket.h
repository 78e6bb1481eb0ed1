/* token_socket.h: where the ResourceManager hands tokens to local users. */
#pragma once

#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#define TOKEN_SOCKET_NAME "token.sock"

/* A socket's path holds 107 bytes at most, so this goes through the open state folder. */
static inline struct sockaddr_un token_socket_address(int state_dir_fd)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" TOKEN_SOCKET_NAME,
             state_dir_fd);
    return address;
}

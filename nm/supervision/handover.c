#include "nm/supervision/handover.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>

struct envelope {
    char byte;
    struct iovec data;
    _Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof(struct handover))];
    struct msghdr message;
};

static struct cmsghdr *open_envelope(struct envelope *envelope)
{
    *envelope = (struct envelope){
        .data = {&envelope->byte, 1},
        .message = {.msg_iov = &envelope->data,
                    .msg_iovlen = 1,
                    .msg_control = envelope->rights,
                    .msg_controllen = sizeof envelope->rights},
    };
    return (struct cmsghdr *)envelope->rights;
}

int handover_send(int socket, const struct handover *handover)
{
    struct envelope envelope;
    struct cmsghdr *rights = open_envelope(&envelope);
    rights->cmsg_len = CMSG_LEN(sizeof *handover);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), handover, sizeof *handover);
    return sendmsg(socket, &envelope.message, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

int handover_receive(int socket, struct handover *handover)
{
    struct envelope envelope;
    const struct cmsghdr *rights = open_envelope(&envelope);
    ssize_t got = recvmsg(socket, &envelope.message, MSG_CMSG_CLOEXEC);
    if (got < 0)
        return -1;
    if (rights->cmsg_len != CMSG_LEN(sizeof *handover)) {
        errno = got == 0 ? EPIPE : EBADMSG;
        return -1;
    }
    memcpy(handover, CMSG_DATA(rights), sizeof *handover);
    return 0;
}

void handover_close(const struct handover *handover)
{
    close_if_open(&handover->plan);
    close_if_open(&handover->stdout_log);
    close_if_open(&handover->stderr_log);
    close_if_open(&handover->log_claim);
    close_if_open(&handover->control); /* last, since it tells the node that all is over */
}

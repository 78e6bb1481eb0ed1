/* handover.h: the descriptors that give a supervisor its container. They cross a socket, which is
 * the standard input of the stem that supervisors are forked from. */
#pragma once

#include "base/alloc.h"

/* -1 for each that is not open. */
struct handover {
    int plan;
    int stdout_log, stderr_log;
    /* The log folder, locked for as long as anything may write there. */
    int log_claim;
    /* A FIFO that the supervisor alone holds open for reading. The node writes a struct outcome
     * to stop the container, and learns of the supervisor's end when the FIFO has no reader.
     * A restarted node can do both, with no pid to go stale. */
    int control;
};

#define AUTO_HANDOVER(name)                                                                        \
    __attribute__((cleanup(handover_close))) struct handover name = {-1, -1, -1, -1, -1}

/* Both return -1 with errno set, which is EPIPE if the other side has gone. */
int handover_send(int socket, const struct handover *handover);
int handover_receive(int socket, struct handover *handover);

void handover_close(const struct handover *handover);

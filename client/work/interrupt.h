/* interrupt.h: Ctrl-C kills the applications that this command has submitted. A second one only
 * ends the command. */
#pragma once

#include "client/cluster/link.h"

enum {
    EXIT_INTERRUPTED = 130,
};

struct interrupt;

struct interrupt *interrupt_catch(struct link *link);
/* Accepts NULL. */
void interrupt_release(struct interrupt *interrupt);

/* Kills it at once if Ctrl-C has come already. */
void interrupt_guard(struct interrupt *interrupt, const char *id);
bool interrupt_has_come(void);

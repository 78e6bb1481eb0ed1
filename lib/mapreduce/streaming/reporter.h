/* reporter.h: a command's stderr. Its `reporter:` lines set counters and the status, and the rest
 * goes to the log unchanged. Failures escape. */
#pragma once

#include <stdio.h>

#include "mapreduce/engine/status.h"

enum {
    MAX_REPORT = 4096 /* the rest of a longer line is dropped */
};

/* Set the first three, and zero the rest. */
struct reporter {
    const char *prefix;
    struct task_status *status;
    FILE *log;

    bool is_in_log_line;
    size_t size; /* of the line so far, while it is a report or may yet be one */
    char line[MAX_REPORT + 1];
};

void reporter_add(struct reporter *reporter, const char *bytes, size_t size);
/* Takes a last line that has no ending. */
void reporter_finish(struct reporter *reporter);

/* failure.h: a failed attempt in words, the cause first. */
#pragma once

#include "appmaster/mapreduce/job.h"

struct failure {
    const char *cause;
    const char *position;    /* the record or key in hand, or "" */
    const char *stderr_tail; /* or "" */
    bool is_final;           /* another attempt would fail in the same way */
};

/* The caller frees these: one line, and the whole story. */
char *failure_summarize(const struct task *task, const struct failure *failure);
char *failure_describe(const struct job *job, const struct task *task,
                       const struct failure *failure);
/* Lines to follow another, or "" if it printed nothing. */
char *failure_quote_stderr(const struct failure *failure);

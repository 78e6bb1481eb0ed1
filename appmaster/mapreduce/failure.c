#include "appmaster/mapreduce/failure.h"

#include <string.h>

#include "base/text.h"

char *failure_summarize(const struct task *task, const struct failure *failure)
{
    return xformat("%s %d failed on %s: %.*s", task_kind_name(task->kind), task->index, task->node,
                   (int)strcspn(failure->cause, "\n"), failure->cause);
}

char *failure_quote_stderr(const struct failure *failure)
{
    AUTO_FREE char *tail = text_trim(failure->stderr_tail);
    return xformat("%s%s", *tail ? "\nThe end of its stderr:\n" : "", tail);
}

char *failure_describe(const struct job *job, const struct task *task,
                       const struct failure *failure)
{
    AUTO_STRINGS struct strings lines = {0};
    strings_add_owned(&lines, xformat("%s %d failed: %s", task_kind_name(task->kind), task->index,
                                      failure->cause));
    if (task->kind == MAP) {
        AUTO_FREE char *input = split_describe(&job->plan->splits[task->index]);
        strings_add_owned(&lines, xformat("  input:    %s", input));
    }
    if (*failure->position)
        strings_add_owned(&lines, xformat("  reading:  %s", failure->position));
    strings_add_owned(&lines, xformat("  attempt:  %s, on %s",
                                      tasks_attempt_id(job->tasks, task).text, task->node));
    if (task->failures > 1)
        strings_add_owned(&lines, xformat("  failures: %d (%s)", task->failures,
                                          conf_name(task->kind == MAP ? CONF_MAP_MAX_ATTEMPTS
                                                                      : CONF_REDUCE_MAX_ATTEMPTS)));
    AUTO_FREE char *text = strings_join(&lines, "\n"), *tail = failure_quote_stderr(failure);
    return xformat("%s%s", text, tail);
}

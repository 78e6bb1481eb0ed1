/* Sorts lines. The engine sorts keys anyway, so there is nothing to reduce. */
#include <mr/job.h>

static void map(mr_task *task, mr_value offset, mr_value line)
{
    mr_emit(task, line, mr_null());
}

MR_JOB(sort, .map = map, .key = MR_TEXT, .value = MR_NULL, .total_order = true,
       .summary = "Sorts lines in byte order, across all parts",
       .help = "Reads any lines, and writes them unchanged.");

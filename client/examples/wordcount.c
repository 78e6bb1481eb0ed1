/* Counts words. The reducer is also the combiner, so each map sends one count for each word. */
#include <mr/job.h>

static void map(mr_task *task, mr_value offset, mr_value line)
{
    for (mr_value word; mr_next_word(&line, &word);)
        mr_emit(task, word, mr_long(1));
}

static void sum(mr_task *task, mr_value word, mr_values *counts)
{
    int64_t total = 0;
    for (mr_value count; mr_next(counts, &count);)
        total += mr_as_long(count);
    mr_emit(task, word, mr_long(total));
}

MR_JOB(wordcount, .map = map, .combine = sum, .reduce = sum, .key = MR_TEXT, .value = MR_LONG,
       .summary = "Counts words",
       .help = "Reads text, whose words end at ASCII white space. Writes word<TAB>count.");

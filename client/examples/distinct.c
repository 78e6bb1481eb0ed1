/* For each first field, counts the different third fields: the pages that each visitor saw.
 * Values arrive sorted, so the reducer needs to remember only the one before. */
#include <mr/job.h>

static void map(mr_task *task, mr_value offset, mr_value line)
{
    mr_value visitor, time, page;
    if (mr_next_field(&line, '\t', &visitor) && mr_next_field(&line, '\t', &time) &&
        mr_next_field(&line, '\t', &page))
        mr_emit(task, visitor, page);
    else
        mr_count(task, "distinct", "Lines with no third field", 1);
}

static void reduce(mr_task *task, mr_value visitor, mr_values *pages)
{
    static mr_copy previous;
    int64_t count = 0;
    for (mr_value page; mr_next(pages, &page);) {
        if (count == 0 || !mr_equal(page, previous.value)) {
            mr_keep(&previous, page);
            count++;
        }
    }
    mr_emit(task, visitor, mr_long(count));
}

MR_JOB(distinct, .map = map, .reduce = reduce, .key = MR_TEXT, .value = MR_TEXT,
       .summary = "Counts the different third fields for each first field",
       .help =
           "Reads lines of tab-separated fields, such as visitor<TAB>time<TAB>page. Shorter lines\n"
           "are counted and skipped. Writes first<TAB>count.");

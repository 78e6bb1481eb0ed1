/* Sorts pairs of integers. Values arrive sorted within each key, so no reducer is needed. */
#include <mr/job.h>

static bool next_integer(mr_value *line, int64_t *number)
{
    mr_value word;
    return mr_next_word(line, &word) && mr_parse_long(word, number);
}

static void map(mr_task *task, mr_value offset, mr_value line)
{
    mr_value rest = line, word;
    if (!mr_next_word(&rest, &word))
        return; /* a blank line */

    int64_t first, second;
    if (!mr_parse_long(word, &first) || !next_integer(&rest, &second) || mr_next_word(&rest, &word))
        mr_fail("\"%.*s\" is not two integers", (int)mr_slice(line, 0, 60).size, line.data);
    mr_emit(task, mr_long(first), mr_long(second));
}

MR_JOB(pairs, .map = map, .key = MR_LONG, .value = MR_LONG,
       .summary = "Sorts lines of two integers by the first, then the second",
       .help = "Reads lines of two 64-bit integers with white space between them. A blank line is\n"
               "skipped, and any other fails the job. Writes first<TAB>second.");

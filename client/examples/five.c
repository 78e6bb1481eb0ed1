/* Counts integers, with a partitioner: multiples of five go to one part, the rest to another. */
#include <mr/job.h>

static void map(mr_task *task, mr_value offset, mr_value line)
{
    for (mr_value word; mr_next_word(&line, &word);) {
        int64_t number;
        if (!mr_parse_long(word, &number))
            mr_fail("\"%.*s\" is not an integer", (int)mr_slice(word, 0, 40).size, word.data);
        mr_emit(task, mr_long(number), mr_long(1));
    }
}

static int partition(mr_value number, int parts)
{
    return mr_as_long(number) % 5 == 0 ? 0 : 1;
}

static void configure(mr_plan *plan, int argc, char **argv)
{
    mr_paths(plan, argc, argv);
    mr_set(plan, "mapreduce.job.reduces", "2");
}

MR_JOB(
    five, .map = map, .combine = mr_sum, .reduce = mr_sum, .key = MR_LONG, .value = MR_LONG,
    .partition = partition, .configure = configure,
    .summary = "Counts integers, with multiples of 5 in a part of their own",
    .help =
        "Reads 64-bit integers with white space between them; any other word fails the job.\n"
        "Writes number<TAB>count in numeric order: multiples of 5 in part 0, the rest in part 1.");

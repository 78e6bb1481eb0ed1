/* Counts words when one of them, 5, is so common that it would swamp its reducer. The first job
 * scatters it over ten keys, and the second gathers them again. A combiner is the better remedy,
 * but not every job can have one. */
#include <mr/job.h>

static bool looks_salted(mr_value word)
{
    return mr_equal(mr_slice(word, 0, 2), mr_string("5_"));
}

static void scatter(mr_task *task, mr_value offset, mr_value line)
{
    static unsigned turn; /* rather than chance, so that a second attempt does the same */
    static mr_copy marked;
    for (mr_value word; mr_next_word(&line, &word);) {
        char salted[] = {'5', '_', (char)('0' + turn % 10)};
        if (mr_equal(word, mr_string("5"))) {
            word = mr_text(salted, sizeof salted);
            turn++;
        } else if (looks_salted(word)) { /* a real 5_3 travels as 5_3_ */
            mr_keep(&marked, word);
            word = mr_append(&marked, mr_string("_"));
        }
        mr_emit(task, word, mr_long(1));
    }
}

/* The count goes first: a file that began with a word could be taken for another kind of text. */
static void count(mr_task *task, mr_value word, mr_values *ones)
{
    mr_emit(task, mr_long(mr_total(ones)), word);
}

static void gather(mr_task *task, mr_value digits, mr_value word)
{
    int64_t total;
    mr_parse_long(digits, &total);
    if (looks_salted(word))
        word = mr_slice(word, 0, word.data[word.size - 1] == '_' ? word.size - 1 : 1);
    mr_emit(task, word, mr_long(total));
}

MR_STEP(salted_scatter, .map = scatter, .reduce = count, .key = MR_TEXT, .value = MR_LONG);
MR_STEP(salted_gather, .format = MR_KEY_VALUE, .map = gather, .reduce = mr_sum, .key = MR_TEXT,
        .value = MR_LONG);

static void drive(mr_driver *driver, int argc, char **argv)
{
    mr_plan *first = mr_new_plan(driver, "salted_scatter");
    mr_plan *second = mr_new_plan(driver, "salted_gather");
    mr_paths(first, argc, argv);
    mr_set(first, "mapreduce.job.reduces", "10");
    mr_chain(first, second);
    mr_run(first);
    mr_run(second);
}

MR_DRIVER(salted, drive, .summary = "Counts words, spreading the hot key 5 over ten reducers",
          .help = "Reads text, and writes word<TAB>count, as wordcount does.");

/* Jobs that a hot key holds up. `count` could have a combiner. `price` joins each digit with a
 * table, which gives a row for every record, so it could not. */
#include <mr/job.h>

enum {
    DIGITS = 10,
    SALTS = 10,
    HOT_DIGIT = 5,
};

static void map_words(mr_task *task, mr_value offset, mr_value line)
{
    for (mr_value word; mr_next_word(&line, &word);)
        mr_emit(task, word, mr_long(1));
}

MR_JOB(count, .map = map_words, .reduce = mr_sum, .key = MR_TEXT, .value = MR_LONG);

static int salts; /* of the hot digit */

/* A price travels as a negative number, so that it comes before its digit's places. Every key that
 * the digit is spread over needs a copy. */
static void emit_table(mr_task *task)
{
    for (int digit = 0; digit < DIGITS && mr_task_index(task) == 0; digit++) {
        for (int salt = 0; salt < (digit == HOT_DIGIT ? salts : 1); salt++)
            mr_emit(task, mr_tuple(mr_int(digit), mr_int(salt)), mr_long(-100 * digit - 99));
    }
}

static void set_up_plain(mr_task *task)
{
    salts = 1;
    emit_table(task);
}

static void set_up_salted(mr_task *task)
{
    salts = SALTS;
    emit_table(task);
}

static void map_places(mr_task *task, mr_value offset, mr_value line)
{
    static unsigned turn;
    const char *start = line.data;
    for (mr_value word; mr_next_word(&line, &word);) {
        int digit = *word.data - '0',
            salt = digit == HOT_DIGIT ? (int)(turn++ % (unsigned)salts) : 0;
        mr_emit(task, mr_tuple(mr_int(digit), mr_int(salt)),
                mr_long(mr_as_long(offset) + (word.data - start)));
    }
}

static void join(mr_task *task, mr_value key, mr_values *values)
{
    mr_value row;
    if (!mr_next(values, &row))
        return;
    mr_value price = mr_long(-mr_as_long(row));
    while (mr_next(values, &row))
        mr_emit(task, row, price);
}

#define JOIN .map = map_places, .reduce = join, .key = MR_TUPLE(MR_INT, MR_INT), .value = MR_LONG

MR_JOB(price, JOIN, .map_setup = set_up_plain);
MR_JOB(salted_price, JOIN, .map_setup = set_up_salted);

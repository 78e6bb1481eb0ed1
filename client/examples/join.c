/* Joins two tab-separated tables on their first fields. Each has a mapper that tags its rows.
 * Values arrive sorted, so the reducer has all of a key's left rows before the first right one. */
#include <mr/job.h>
#include <stdlib.h>

enum {
    LEFT,
    RIGHT
};

static void tag(mr_task *task, mr_value row, int side)
{
    mr_value key;
    mr_next_field(&row, '\t', &key);
    mr_emit(task, key, mr_tuple(mr_int(side), row.type == MR_NULL ? mr_string("") : row));
}

static void map_left(mr_task *task, mr_value offset, mr_value row)
{
    tag(task, row, LEFT);
}

static void map_right(mr_task *task, mr_value offset, mr_value row)
{
    tag(task, row, RIGHT);
}

static mr_copy *lefts; /* reused from key to key */

static mr_copy *left_row(size_t index)
{
    static size_t capacity;
    if (index == capacity) {
        capacity = 2 * capacity + 1;
        if (!(lefts = realloc(lefts, capacity * sizeof *lefts)))
            mr_fail("no memory for %zu rows of one key", capacity);
        memset(&lefts[index], 0, (capacity - index) * sizeof *lefts);
    }
    return &lefts[index];
}

static void reduce(mr_task *task, mr_value key, mr_values *rows)
{
    size_t count = 0;
    for (mr_value row; mr_next(rows, &row);) {
        if (mr_as_int(mr_field(row, 0)) == LEFT) {
            mr_keep(left_row(count++), mr_field(row, 1));
            continue;
        }
        for (size_t i = 0; i < count; i++)
            mr_emit(task, key, mr_tuple(lefts[i].value, mr_field(row, 1)));
    }
}

static void configure(mr_plan *plan, int argc, char **argv)
{
    if (argc != 3)
        mr_usage(plan);
    mr_input_with(plan, argv[0], map_left, MR_LINES);
    mr_input_with(plan, argv[1], map_right, MR_LINES);
    mr_output(plan, argv[2]);
}

MR_JOB(join, .map = map_left, .other_maps = {map_right}, .reduce = reduce, .key = MR_TEXT,
       .value = MR_TUPLE(MR_INT, MR_TEXT), .configure = configure, .usage = "LEFT RIGHT OUT",
       .summary = "Joins two tab-separated tables on their first fields",
       .help = "Reads lines of key<TAB>rest. For each pair of rows with one key, writes\n"
               "key<TAB>left rest<TAB>right rest. The LEFT rows of one key must fit in memory.");

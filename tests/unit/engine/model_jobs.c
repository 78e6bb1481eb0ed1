/* Jobs of many shapes for model_test.c. Each word of the input is one record, with its fields
 * between colons. A job's .summary tells the model what its reducer does. */
#include <ctype.h>
#include <mr/job.h>

static mr_type key_type, value_type;
static bool copies; /* of the job's own, which the engine cannot read past the end of */

static void setup(mr_task *task)
{
    key_type = (mr_type)mr_setting_long(task, "model.key", 0);
    value_type = (mr_type)mr_setting_long(task, "model.value", 0);
    copies = mr_setting_long(task, "model.copies", 0);
}

static mr_value read_field(mr_type kind, mr_value text)
{
    int64_t number;
    mr_parse_long(text, &number);
    switch (kind) {
    case MR_TEXT:
        return copies ? mr_text(text.data, text.size) : text;
    case MR_BYTES:
        return mr_bytes(text.data, text.size);
    case MR_INT:
        return mr_int((int32_t)number);
    case MR_LONG:
        return mr_long(number);
    case MR_DOUBLE:
        return mr_double((double)number / 2);
    default:
        return mr_null();
    }
}

static mr_value read_value(mr_type type, mr_value *word, mr_value *fields)
{
    uint32_t count = 0;
    for (mr_value text; type && mr_next_field(word, ':', &text); type >>= 4)
        fields[count++] = read_field(type & 7, text);
    return count == 1 ? fields[0] : (mr_value){.fields_ = fields, .size = count, .type = MR_FIELDS};
}

static void map(mr_task *task, mr_value offset, mr_value line)
{
    line = copies ? mr_text(line.data, line.size) : line;
    for (mr_value word; mr_next_word(&line, &word);) {
        mr_value key_fields[MR_MAX_FIELDS], value_fields[MR_MAX_FIELDS];
        mr_value key = read_value(key_type, &word, key_fields);
        mr_emit(task, key, read_value(value_type, &word, value_fields));
    }
}

static void all(mr_task *task, mr_value key, mr_values *values)
{
    for (mr_value value; mr_next(values, &value);)
        mr_emit(task, mr_current_key(values), value);
}

static void list(mr_task *task, mr_value key, mr_values *values)
{
    all(task, key, values);
    mr_emit(task, key, mr_string("ends"));
}

static void least(mr_task *task, mr_value key, mr_values *values)
{
    mr_value value;
    if (mr_next(values, &value))
        mr_emit(task, key, value);
}

static void unique(mr_task *task, mr_value key, mr_values *values)
{
    mr_copy previous = {0};
    for (mr_value value; mr_next(values, &value);)
        if (!mr_equal(value, previous.value))
            mr_emit(task, key, mr_keep(&previous, value));
    mr_drop(&previous);
}

static void sum(mr_task *task, mr_value key, mr_values *values)
{
    uint64_t total = 0;
    for (mr_value value; mr_next(values, &value);)
        total += (uint64_t)mr_as_long(value);
    mr_emit(task, key, mr_long((int64_t)total));
}

static int longest_first(mr_value a, mr_value b)
{
    return a.size != b.size ? (a.size < b.size) - (a.size > b.size) : mr_compare(a, b);
}

static int any_case(mr_value a, mr_value b)
{
    for (uint32_t i = 0; i < a.size && i < b.size; i++)
        if (tolower((unsigned char)a.data[i]) != tolower((unsigned char)b.data[i]))
            return tolower((unsigned char)a.data[i]) - tolower((unsigned char)b.data[i]);
    return (a.size > b.size) - (a.size < b.size);
}

static bool same_start(mr_value a, mr_value b)
{
    return mr_equal(mr_slice(a, 0, 1), mr_slice(b, 0, 1));
}

static int by_start(mr_value key, int parts)
{
    return key.size ? (unsigned char)key.data[0] % parts : 0;
}

#define JOB(name, reducer, ...)                                                                    \
    MR_JOB(name, .map_setup = setup, .map = map, .reduce = reducer, .summary = #reducer,           \
           __VA_ARGS__)
#define DOWN MR_DESCENDING

JOB(texts, list, .key = MR_TEXT, .value = MR_TEXT);
JOB(numbers, list, .key = MR_LONG, .value = MR_INT);
JOB(reals, list, .key = MR_DOUBLE, .value = DOWN(MR_DOUBLE));
JOB(one_key, list, .key = MR_NULL, .value = MR_BYTES);
JOB(backwards, list, .key = DOWN(MR_TEXT), .value = DOWN(MR_LONG));
JOB(secondary, list, .key = MR_TUPLE(MR_TEXT, DOWN(MR_INT), MR_TEXT),
    .value = MR_TUPLE(MR_BYTES, MR_NULL, DOWN(MR_TEXT)), .group_fields = 1);
JOB(two_fields, least, .key = MR_TUPLE(MR_INT, MR_TEXT, MR_DOUBLE), .value = MR_NULL,
    .group_fields = 2);
JOB(own_order, list, .key = MR_TEXT, .value = MR_INT, .compare = any_case);
JOB(own_groups, list, .key = MR_TEXT, .value = MR_TEXT, .same_group = same_start,
    .partition = by_start);

JOB(sums, sum, .key = MR_TEXT, .value = MR_LONG, .combine = sum);
JOB(number_sums, sum, .key = DOWN(MR_INT), .value = MR_LONG, .combine = sum);
JOB(ordered_sums, sum, .key = MR_TEXT, .value = MR_LONG, .combine = sum, .compare = longest_first);
JOB(least_real, least, .key = MR_TUPLE(MR_TEXT, MR_LONG), .value = DOWN(MR_DOUBLE),
    .combine = least);
JOB(least_text, least, .key = MR_DOUBLE, .value = MR_TEXT, .combine = least);
JOB(unique_keys, unique, .key = MR_TEXT, .value = MR_NULL, .combine = unique);
JOB(unique_pairs, unique, .key = MR_BYTES, .value = MR_TUPLE(MR_TEXT, MR_INT), .combine = unique);
JOB(idle_combiner, list, .key = MR_TEXT, .value = MR_INT, .combine = all);

JOB(total, list, .key = MR_TEXT, .value = MR_NULL, .total_order = true);
JOB(total_groups, list, .key = MR_TUPLE(DOWN(MR_LONG), MR_TEXT), .value = MR_INT, .group_fields = 1,
    .total_order = true);
JOB(total_own, sum, .key = MR_TEXT, .value = MR_LONG, .combine = sum, .compare = longest_first,
    .total_order = true);
MR_JOB(no_reducer, .map_setup = setup, .map = map, .key = MR_TEXT, .value = MR_LONG,
       .summary = "all");

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/text.h"
#include "formats/line_ends.h"
#include "tests/unit/formats/fixtures.h"

#define BOM "\xEF\xBB\xBF"

struct reading {
    const char *settings;
    enum input_format format;
    int64_t split_size; /* 0 for the whole file */
    size_t max_record;  /* 0 for plenty */
};

static int print_range(struct input_reader *reader, const struct file_range *range, FILE *out,
                       struct error *err)
{
    if (input_reader_open(reader, range, err) < 0)
        return -1;
    struct input_record records[5];
    ssize_t count;
    while ((count = input_reader_next(reader, records, 1 + random_below(5), err)) > 0) {
        for (const struct input_record *r = records; r < records + count; r++) {
            volatile char padding = r->value[r->value_size + INPUT_PADDING - 1];
            (void)padding;
            fprintf(out, "%" PRId64 ":", r->offset);
            if (range->format == INPUT_KEY_VALUE)
                fprintf(out, "%.*s=", (int)r->key_size, r->key);
            fwrite(r->value, 1, r->value_size, out);
            fputc('|', out);
        }
    }
    if (count == 0)
        assert_int_equal(input_reader_consumed(reader), range->length);
    return (int)count;
}

/* "0:a|2:b|", or the error. The caller frees it. */
static char *read_file(size_t size, struct reading how)
{
    AUTO(conf) *conf = conf_with(how.settings ? how.settings : "");
    AUTO(input_reader) *reader = input_reader_new(conf, how.max_record ? how.max_record : 1 << 30);
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    int64_t end = (int64_t)size, step = how.split_size ? how.split_size : end;
    struct error err;
    int result = 0;
    for (int64_t start = 0; result == 0 && start < end; start += step) {
        struct file_range range = {"f", start, MIN(step, end - start), how.format, end};
        result = print_range(reader, &range, out, &err);
    }
    fclose(out);
    if (result == 0)
        return text;
    free(text);
    return xstrdup(err.text);
}

static void assert_at_every_split_size(const char *text, struct reading how, const char *expected)
{
    put_text("f", text);
    for (how.split_size = 0; how.split_size <= (int64_t)strlen(text); how.split_size++) {
        AUTO_FREE char *found = read_file(strlen(text), how);
        assert_string_equal(found, expected);
    }
}

static void assert_refused(const char *bytes, size_t size, struct reading how, const char *words)
{
    put_bytes("f", bytes, size);
    AUTO_FREE char *found = read_file(size, how);
    assert_contains(found, words);
}

/* The plainest reading of `text`, from left to right. */
static char *model(const char *text, const char *delimiter)
{
    char *records;
    size_t length, size = strlen(text), start = 0;
    FILE *out = open_memstream(&records, &length);
    for (size_t at = 0; at < size || start < size;) {
        const char *end = delimiter              ? delimiter
                          : text[at] != '\r'     ? "\n"
                          : text[at + 1] == '\n' ? "\r\n"
                                                 : "\r";
        if (at < size && !text_starts_with(text + at, end)) {
            at++;
            continue;
        }
        fprintf(out, "%zu:", start);
        fwrite(text + start, 1, at - start, out);
        fputc('|', out);
        start = at += strlen(end);
    }
    fclose(out);
    return records;
}

static void lines_end_in_three_ways(void **state)
{
    assert_at_every_split_size("a\r\nb\r\na\n", (struct reading){0}, "0:a|3:b|6:a|");
    assert_at_every_split_size("a\rb\r\nc\nd", (struct reading){0}, "0:a|2:b|5:c|7:d|");
    assert_at_every_split_size("\n\r\r\n\r", (struct reading){0}, "0:|1:|2:|4:|");
    assert_at_every_split_size("\xE9\n\xFF\xFE\n", (struct reading){0}, "0:\xE9|2:\xFF\xFE|");
}

static void a_line_on_a_boundary_goes_to_the_earlier_range(void **state)
{
    put_text("f", "ab\ncd\nef\n");
    AUTO(conf) *conf = conf_new();
    AUTO(input_reader) *reader = input_reader_new(conf, 100);
    struct error err;
    struct input_record records[3];
    assert_ok(input_reader_open(reader, &(struct file_range){"f", 0, 3}, &err));
    assert_int_equal(input_reader_next(reader, records, 3, &err), 2);
    assert_int_equal(input_reader_next(reader, records, 3, &err), 0);
}

static void only_a_leading_byte_order_mark_is_dropped(void **state)
{
    assert_at_every_split_size(BOM "a\n" BOM "b", (struct reading){0}, "0:a|5:" BOM "b|");
    assert_at_every_split_size(BOM "\n", (struct reading){0}, "0:|");
    assert_at_every_split_size(BOM, (struct reading){0}, "");
}

static void what_is_not_text_is_refused(void **state)
{
    assert_refused("\xFF\xFEx\0", 4, (struct reading){0},
                   "f is UTF-16 text; convert it with `iconv");
    assert_refused("\xFE\xFF\0x", 4, (struct reading){0}, "-f UTF-16");
    assert_refused("\xFF\xFE\0\0", 4, (struct reading){0}, "-f UTF-32");
    assert_refused("\x1F\x8B\x08\0", 4, (struct reading){0}, "suffix .gz");
    assert_refused("BZh91AY&SY", 10, (struct reading){0}, "suffix .bz2");
    assert_refused("\3757zXZ\0", 6, (struct reading){0}, "xz data");
    assert_refused("PAR1\x15", 5, (struct reading){0}, "f is a Parquet file");
    assert_at_every_split_size("PAR1", (struct reading){0}, "0:PAR1|");
    assert_at_every_split_size("BZh9", (struct reading){0}, "0:BZh9|");
}

static void keys_end_at_the_first_separator(void **state)
{
    struct reading how = {.format = INPUT_KEY_VALUE};
    assert_at_every_split_size("k\nk\t\n\tv\nk\tv\tw\n\n", how, "0:k=|2:k=|5:=v|8:k=v\tw|14:=|");
    how.settings = "key.value.separator.in.input.line=::";
    assert_at_every_split_size("a:b::c::d", how, "0:a:b=c::d|");
}

static void fixed_length_records_are_any_bytes(void **state)
{
    struct reading how = {"fixedlengthinputformat.record.length=3", INPUT_FIXED_LENGTH};
    assert_at_every_split_size(BOM "a\nb\r\r\r", how, "0:" BOM "|3:a\nb|6:\r\r\r|");
    assert_at_every_split_size("abcde", how, "f ends in a partial record: 2 of 3 bytes, at byte 3");
}

static const char *const delimiters[] = {NULL, "a", "ab", "aa", "aba", "aaa", "abab", "\n\n"};

static char *delimiter_setting(const char *delimiter)
{
    return xformat("textinputformat.record.delimiter=%s", delimiter ? delimiter : "");
}

static void every_split_size_gives_each_record_once(void **state)
{
    for (size_t round = 0; round < 400; round++) {
        const char *delimiter = delimiters[round % COUNT_OF(delimiters)];
        AUTO_FREE char *text = random_text(random_below(24), delimiter ? "aaabb\n\n" : "ab\r\n");
        AUTO_FREE char *expected = model(text, delimiter);
        AUTO_FREE char *settings = delimiter_setting(delimiter);
        enum input_format format = random_below(2) ? INPUT_TEXT : INPUT_N_LINES;
        assert_at_every_split_size(text, (struct reading){settings, format}, expected);
    }
}

static void both_scanners_find_every_line_end(void **state)
{
    enum {
        LARGEST = 300
    };
    for (int round = 0; round < 2000; round++) {
        AUTO_FREE char *text = random_text(LARGEST + LINE_ENDS_BLOCK,
                                           round % 4 ? "\n\r\x8A\x8D\t\v\f\1\xFFxyz" : "\n\r");
        uint32_t size = (uint32_t)random_below(LARGEST), expected[LARGEST];
        size_t max = 1 + random_below(LARGEST), count = 0;
        for (uint32_t i = 0; i < size && count < max; i++) {
            if (text[i] == '\n' || text[i] == '\r')
                expected[count++] = i;
        }
        AUTO_FREE uint32_t *ends = xcalloc(max + LINE_ENDS_BLOCK, sizeof *ends);
        assert_int_equal(line_ends_find(text, size, ends, max), count);
        assert_memory_equal(ends, expected, count * sizeof *ends);
        memset(ends, 0, max * sizeof *ends);
        assert_int_equal(line_ends_find_portably(text, size, ends, max), count);
        assert_memory_equal(ends, expected, count * sizeof *ends);
    }
}

static void records_span_reads(void **state)
{
    for (size_t round = 0; round < 32; round++) {
        const char *delimiter = delimiters[round % 2 ? 0 : round / 2 % COUNT_OF(delimiters)];
        size_t size = 300000 + random_below(200000);
        AUTO_FREE char *text = random_text(size, delimiter ? "aabxxxxx\n" : "xxxxxx\r\r\n\n");
        /* One long run: of a record's bytes, or of delimiters. */
        memset(text + random_below(size - 290000), "xxa\r"[random_below(4)], random_below(290000));
        put_text("f", text);
        AUTO_FREE char *expected = model(text, delimiter);
        AUTO_FREE char *settings = delimiter_setting(delimiter);
        struct reading how = {settings, .split_size = 20000 + (int64_t)random_below(size)};
        AUTO_FREE char *found = read_file(size, how);
        assert_true(strcmp(found, expected) == 0);
    }
}

static void the_limit_on_a_record_is_exact(void **state)
{
    for (size_t limit = 10; limit <= 1000000; limit *= 10) {
        AUTO_FREE char *line = random_text(limit, "x");
        AUTO_FREE char *fits = xformat("a\n%s\r\nb", line);
        AUTO_FREE char *expected = model(fits, NULL);
        put_text("f", fits);
        AUTO_FREE char *found = read_file(strlen(fits), (struct reading){.max_record = limit});
        assert_true(strcmp(found, expected) == 0);

        AUTO_FREE char *over = xformat("a\n%sx\nb", line);
        assert_refused(over, strlen(over), (struct reading){.max_record = limit},
                       "f: the record at byte 2 is longer than the limit of");
    }
}

static void a_file_is_read_as_it_was_planned(void **state)
{
    put_text("f", "a\nb\nappended\n");
    AUTO_FREE char *grown = read_file(4, (struct reading){0});
    assert_string_equal(grown, "0:a|2:b|");
    AUTO_FREE char *shrunk = read_file(100, (struct reading){0});
    assert_contains(shrunk, "f shrank from 100 to 13 bytes");

    put_sparse("f", 1 << 20);
    AUTO(conf) *conf = conf_new();
    AUTO(input_reader) *reader = input_reader_new(conf, 1 << 30);
    struct error err;
    assert_ok(input_reader_open(reader, &(struct file_range){"f", 0, 1 << 20}, &err));
    assert_int_equal(truncate("f", 1 << 19), 0);
    assert_fails(input_reader_next(reader, &(struct input_record){0}, 1, &err), "f shrank while");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(lines_end_in_three_ways),
        scratch_test(a_line_on_a_boundary_goes_to_the_earlier_range),
        scratch_test(only_a_leading_byte_order_mark_is_dropped),
        scratch_test(what_is_not_text_is_refused),
        scratch_test(keys_end_at_the_first_separator),
        scratch_test(fixed_length_records_are_any_bytes),
        scratch_test(every_split_size_gives_each_record_once),
        cmocka_unit_test(both_scanners_find_every_line_end),
        scratch_test(records_span_reads),
        scratch_test(the_limit_on_a_record_is_exact),
        scratch_test(a_file_is_read_as_it_was_planned),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What a command prints: lines, keys, aggregates and reports. How the bytes were cut into reads
 * must make no difference. */
#include "mapreduce/api/escape.h"
#include "mapreduce/streaming/aggregate.h"
#include "mapreduce/streaming/lines.h"
#include "mapreduce/streaming/reporter.h"
#include "tests/fuzz/fuzz.h"

struct reading {
    struct slice text;
    size_t piece;
    struct line_format format;
    struct slice key, value; /* of the latest line */
    struct reporter reporter;
    FILE *seen;
};

static int parse_aggregate(void *arg, struct error *err)
{
    const struct reading *reading = arg;
    mr_value fields[2];
    aggregate_parse(reading->key, reading->value, fields);
    assert(fields[0].size <= reading->value.size);
    return 0;
}

static void take_lines(void *arg, const struct slice *lines, size_t count)
{
    struct reading *reading = arg;
    for (const struct slice *line = lines; line < lines + count; line++) {
        assert(!memchr(line->data, '\n', line->size) && !memchr(line->data, '\r', line->size));
        bool is_cut = line_cut(&reading->format, *line, &reading->key, &reading->value);
        assert(reading->key.size + is_cut * reading->format.separator.size + reading->value.size ==
               line->size);
        fwrite(line->data, 1, line->size, reading->seen);
        fprintf(reading->seen, " %d\n", escape_guard(parse_aggregate, reading, &(struct error){0}));
    }
}

static void read_stdout(struct reading *reading)
{
    struct line_splitter splitter = {take_lines, reading};
    for (size_t at = 0; at < reading->text.size; at += reading->piece) {
        size_t size = MIN(reading->piece, reading->text.size - at);
        memcpy(buffer_reserve(&splitter.text, size), reading->text.data + at, size);
        line_splitter_add(&splitter, size);
    }
    line_splitter_finish(&splitter);
    buffer_clear(&splitter.text);
}

static int read_stderr(void *arg, struct error *err)
{
    struct reading *reading = arg;
    for (size_t at = 0; at < reading->text.size; at += reading->piece)
        reporter_add(&reading->reporter, reading->text.data + at,
                     MIN(reading->piece, reading->text.size - at));
    reporter_finish(&reading->reporter);
    return 0;
}

/* All that came of it, for the caller to free. */
static char *read_all(struct reading reading, size_t *size)
{
    char *seen;
    struct task_status *status = task_status_new();
    reading.seen = open_memstream(&seen, size);
    reading.reporter.status = status;
    reading.reporter.log = reading.seen;
    read_stdout(&reading);
    escape_guard(read_stderr, &reading, &(struct error){0});
    fwrite(status->message, 1, sizeof status->message, reading.seen);
    fwrite(status->user_counters, sizeof *status->user_counters, status->user_counter_count,
           reading.seen);
    fclose(reading.seen);
    task_status_free(status);
    return seen;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct fuzz_input input = {data, size};
    unsigned piece = 1 + fuzz_take_byte(&input), choices = fuzz_take_byte(&input);
    struct reading reading = {
        .text = {(const char *)input.data, input.size},
        .piece = input.size,
        .format = {{"\t::", 1 + (choices & 2)}, 1 + (choices >> 2 & 3)},
        .reporter.prefix = choices & 1 ? "r:" : "",
    };
    size_t whole_size, pieces_size;
    AUTO_FREE char *whole = read_all(reading, &whole_size);
    reading.piece = piece;
    AUTO_FREE char *pieces = read_all(reading, &pieces_size);
    assert(slice_equal((struct slice){whole, whole_size}, (struct slice){pieces, pieces_size}));
    return 0;
}

/* Random jobs under random settings must write just what a naive model does.
 * MODEL_ROUNDS runs more of them, and a failure names the seed of its round. */
#include "tests/unit/formats/fixtures.h"

#include <inttypes.h>

#include "formats/output.h"
#include "formats/source.h"
#include "mapreduce/api/library.h"
#include "mapreduce/record/bytes.h"
#include "tests/unit/engine/model.h"
#include "tests/unit/engine/runner.h"

enum {
    ROUNDS_PER_JOB = 4,
    MAX_LINE = 12000, /* with one more word, within the limit of the smallest container */
};

/* How the fields of one round's keys, or of its values, are drawn. */
struct shape {
    unsigned variety; /* of different fields */
    size_t shared;    /* bytes that all text begins with */
    size_t longest;
};

static const struct {
    const char *name, *suffix;
} codecs[] = {
    {NULL, ""},      {"gzip", ".gz"},       {"deflate", ".deflate"}, {"zstd", ".zst"},
    {"lz4", ".lz4"}, {"snappy", ".snappy"}, {"bzip2", ".bz2"},
};

struct round {
    unsigned random;
    struct mr_job job;
    struct shape keys, values;
    size_t input_codec, output_codec;
    struct model_record *records;
    size_t count;
};

#define PICK(round, ...)                                                                           \
    ((const int[]){                                                                                \
        __VA_ARGS__})[rand_r(&(round)->random) % (sizeof(const int[]){__VA_ARGS__} / sizeof(int))]

static struct shape draw_shape(struct round *round)
{
    return (struct shape){PICK(round, 1, 2, 10, 1000, 20000, RAND_MAX),
                          PICK(round, 0, 0, 0, 6, 13, 300), PICK(round, 2, 8, 18, 40)};
}

static int64_t draw_number(mr_type kind, unsigned *random)
{
    uint64_t bits = (uint64_t)rand_r(random) << 33 ^ (uint64_t)rand_r(random) << 2 ^ *random;
    int width = kind == MR_LONG ? 64 : kind == MR_INT ? 32 : 22;
    return kind == MR_NULL ? 0 : (int64_t)bits >> (63 - rand_r(random) % width);
}

static struct model_field draw_field(struct round *round, mr_type kind, const struct shape *shape)
{
    static const char alphabet[] = "aaAAbB\0\1\2\x08\x1f!\x7f\x80\xa0\xfe\xff";
    /* Half of the draws come from a few favourites, as in real data. */
    unsigned variety = PICK(round, 0, 1) ? shape->variety : MIN(shape->variety, 3);
    unsigned random = 2654435761u * ((unsigned)rand_r(&round->random) % variety) + shape->variety;
    if (kind != MR_TEXT && kind != MR_BYTES)
        return (struct model_field){.number = draw_number(kind, &random)};

    size_t longest = rand_r(&random) % 3000 == 7 ? 9000 : shape->longest;
    struct model_field field = {.size = shape->shared + (size_t)rand_r(&random) % (longest + 1)};
    field.text = memset(xmalloc(field.size), 's', field.size);
    for (size_t i = shape->shared; i < field.size; i++)
        field.text[i] = alphabet[rand_r(&random) % (sizeof alphabet - 1)];
    return field;
}

static void draw_fields(struct round *round, mr_type type, const struct shape *shape,
                        struct model_field *field, FILE *out)
{
    for (; type; type >>= 4, field++) {
        *field = draw_field(round, type & 7, shape);
        if (field->text)
            fwrite(field->text, 1, field->size, out);
        else
            fprintf(out, "%" PRId64, field->number);
        fputc(':', out);
    }
}

static char *codec_settings(const char *flag, size_t codec)
{
    const char *key = "mapreduce.output.fileoutputformat.compress";
    return codec ? xformat("%s%s=true %s%s.codec=%s", flag, key, flag, key, codecs[codec].name)
                 : xstrdup("");
}

static void store_input(const struct round *round, const char *text, size_t size)
{
    struct error err;
    AUTO_FREE char *settings = codec_settings("", round->input_codec);
    AUTO(conf) *conf = conf_with(settings);
    AUTO(output_file) *file = output_file_create("in", "text", conf, &err);
    assert_non_null(file);
    assert_ok(output_file_write(file, text, size, &err));
    assert_ok(output_file_finish(file, &(int64_t){0}, &err));
}

/* Returns about how many bytes it wrote. */
static size_t write_input(struct round *round)
{
    size_t target = PICK(round, 0, 50, 5000, 100000, 400000, 400000, 1200000), size = 0;
    char *text;
    FILE *out = open_memstream(&text, &size);
    fputs("\n\n", out); /* so that it cannot look like a byte order mark */
    for (size_t line_start = 0; fflush(out) == 0 && size < target; round->count++) {
        if (round->count % 1024 == 0)
            round->records =
                xreallocarray(round->records, round->count + 1024, sizeof *round->records);
        struct model_record *record = &round->records[round->count];
        *record = (struct model_record){0};
        int gap =
            size - line_start > MAX_LINE ? '\n' : PICK(round, ' ', ' ', ' ', '\t', '\v', '\n');
        line_start = gap == '\n' ? size : line_start;
        fprintf(out, PICK(round, 0, 0, 0, 1) ? "%c " : "%c", gap);
        draw_fields(round, round->job.key, &round->keys, record->key, out);
        draw_fields(round, round->job.value, &round->values, record->value, out);
    }
    fclose(out);
    store_input(round, text, size);
    free(text);
    return size;
}

static char *draw_command(struct round *round, const char *job, size_t input_size, int parts)
{
    AUTO_FREE char *output = codec_settings("-D", round->output_codec);
    return xformat("%s in out %s -Dmodel.key=%u -Dmodel.value=%u -Dmodel.copies=%d "
                   "-Dmapreduce.map.output.compress=%s -Dmapreduce.map.output.compress.codec=%s "
                   "-Dmapreduce.job.reduces=%d -Dmapreduce.input.fileinputformat.split.maxsize=%zu "
                   "-Dmapreduce.task.io.sort.mb=%d -Dmapreduce.task.io.sort.factor=%d "
                   "-Dmapreduce.map.sort.spill.percent=%.2f",
                   job, output, round->job.key, round->job.value, PICK(round, 0, 0, 1),
                   PICK(round, 0, 1) ? "true" : "false", PICK(round, 0, 1) ? "lz4" : "zstd", parts,
                   input_size / PICK(round, 1, 1, 2, 5, 23) + 1, PICK(round, 1, 100),
                   PICK(round, 2, 3, 10, 500), PICK(round, 3, 30, 80, 80, 100) / 100.0);
}

static void append_part(const struct round *round, FILE *out, int part)
{
    struct error err;
    AUTO_FREE char *path = xformat("out/part-r-%05d%s", part, codecs[round->output_codec].suffix);
    AUTO(source) *source = source_open(path, 0, &err);
    assert_non_null(source);
    char text[16 * KIB];
    for (ssize_t size = sizeof text; size == sizeof text; fwrite(text, 1, (size_t)size, out))
        assert_ok(size = source_read(source, text, sizeof text, &err));
}

static bool output_matches(const struct round *round, int parts)
{
    char *found, *expected;
    size_t found_size, expected_size;
    FILE *engine = open_memstream(&found, &found_size);
    FILE *model = open_memstream(&expected, &expected_size);
    model_sort(&round->job, round->records, round->count, parts);
    for (int part = 0; part < parts; part++) {
        append_part(round, engine, part);
        model_write_part(&round->job, round->records, round->count, part, model);
        if (!round->job.total_order) {
            fputs("end of part\n", engine);
            fputs("end of part\n", model);
        }
    }
    fclose(engine);
    fclose(model);
    bool matches = found_size == expected_size && memcmp(found, expected, found_size) == 0;
    free(found);
    free(expected);
    return matches;
}

static void check_counters(const struct round *round, const struct runner *runner)
{
    assert_int_equal(runner_counter(runner, "MAP_OUTPUT_RECORDS"), round->count);
    assert_int_equal(runner_counter(runner, "COMBINE_INPUT_RECORDS"),
                     round->job.combine ? round->count : 0);
    assert_int_equal(runner_counter(runner, "REDUCE_INPUT_RECORDS"),
                     round->job.combine ? runner_counter(runner, "COMBINE_OUTPUT_RECORDS")
                                        : (int64_t)round->count);
}

static void play_round(const char *library, const struct mr_entry_ *entry, unsigned seed)
{
    struct error err;
    struct round round = {.random = seed * 2654435761u};
    assert_ok(library_read_job(entry, &round.job, &err));
    round.keys = draw_shape(&round);
    round.values = draw_shape(&round);
    round.input_codec = PICK(&round, 0, 0, 0, 1) * (size_t)PICK(&round, 1, 2, 3, 4, 5, 6);
    round.output_codec = PICK(&round, 0, 0, 0, 1) * (size_t)PICK(&round, 1, 2, 3, 4, 5, 6);
    int parts = PICK(&round, 1, 2, 3, 7, 16);
    AUTO_FREE char *command = draw_command(&round, entry->name, write_input(&round), parts);

    struct runner runner = {library, PICK(&round, 1, 1, 2, 1024), .arrival_seed = seed};
    if (runner_run(&runner, command) != 0)
        fail_msg("seed %u: %s: %s", seed, command, runner.err.text);
    if (!output_matches(&round, parts))
        fail_msg("seed %u: %s: the output is not the model's", seed, command);
    check_counters(&round, &runner);

    runner_close(&runner);
    for (size_t i = 0; i < round.count; i++) {
        for (size_t field = 0; field < COUNT_OF(round.records->key); field++) {
            free(round.records[i].key[field].text);
            free(round.records[i].value[field].text);
        }
    }
    free(round.records);
    assert_ok(tree_remove("in", &err));
    assert_ok(tree_remove("out", &err));
}

static void play(const char *path, unsigned seed)
{
    struct error err;
    const struct mr_library_ *library = library_load(path, "jobs", &err);
    assert_non_null(library);
    const char *rounds = getenv("MODEL_ROUNDS");
    for (long i = 0; i < (rounds ? strtol(rounds, NULL, 10) : ROUNDS_PER_JOB); i++)
        for (const struct mr_entry_ *entry = library->entries; entry; entry = entry->next)
            play_round(path, entry, seed++);
}

static void jobs_match_the_model(void **state)
{
    play(MODEL_JOBS, 1);
}

static void jobs_match_the_model_without_vector_instructions(void **state)
{
    play(PORTABLE_MODEL_JOBS, 1000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(jobs_match_the_model),
        scratch_test(jobs_match_the_model_without_vector_instructions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

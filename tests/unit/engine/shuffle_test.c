/* Spilling, fetching and merging. This file stands in for lib/transfer, and serves local files. */
#include "tests/unit/formats/fixtures.h"

#include <fcntl.h>
#include <stdatomic.h>

#include "mapreduce/record/bytes.h"
#include "tests/unit/engine/runner.h"
#include "transfer/transfer.h"

#define SPLIT_SIZE " -Dmapreduce.input.fileinputformat.split.maxsize="

enum {
    WORDS = 60000,
    MAPS = 6,
};

static struct {
    atomic_int requests, open_sessions;
    int drop_every; /* so many requests, one ends half way */
    bool is_down;
} server;

struct transfer *transfer_open(struct error *err)
{
    server.open_sessions++;
    return xmalloc(1);
}

void transfer_close(struct transfer *session)
{
    server.open_sessions--;
    free(session);
}

int transfer_get(struct transfer *session, const struct transfer_request *request,
                 struct error *err)
{
    if (server.is_down)
        return error_set(err, ERR_UNAVAILABLE, "no answer");
    size_t size;
    AUTO_FREE char *file = file_read(request->url, SIZE_MAX / 2, &size, err);
    if (!file)
        return -1;
    size_t offset = MIN((size_t)request->offset, size);
    size_t length = MIN((size_t)request->length, size - offset);
    bool drops = server.drop_every && ++server.requests % server.drop_every == 0;
    if (request->sink(request->arg, file + offset, drops ? length / 2 : length, err) < 0)
        return -1;
    return drops ? error_set(err, ERR_UNAVAILABLE, "connection lost") : 0;
}

/* Half of the words are one and the same. Returns what counting them gives. */
static char *put_words(void)
{
    struct buffer input = {0}, counts = {0};
    for (int i = 0; i < WORDS / 2; i++) {
        input.size +=
            (size_t)sprintf(buffer_reserve(&input, 99), "%020d hot\n", i * 7 % (WORDS / 2));
        counts.size += (size_t)sprintf(buffer_reserve(&counts, 99), "%020d\t1\n", i);
    }
    sprintf(buffer_reserve(&counts, 99), "hot\t%d\n", WORDS / 2);
    put_bytes("in", input.data, input.size);
    buffer_clear(&input);
    return counts.data;
}

/* Returns the counter. */
static int64_t count_words(struct runner runner, const char *settings, const char *counter)
{
    struct error err;
    AUTO_FREE char *expected = put_words();
    AUTO_FREE char *command = xformat("slow_count in out %s", settings);
    if (runner_run(&runner, command) != 0)
        fail_msg("%s", runner.err.text);
    assert_file_holds("out/part-r-00000", expected);
    assert_ok(tree_remove("out", &err));
    int64_t value = runner_counter(&runner, counter);
    runner_close(&runner);
    return value;
}

static void records_are_rewritten_only_when_there_are_too_many_spills(void **state)
{
    struct runner runner = {API_JOBS};
    assert_int_equal(count_words(runner, "", "SPILLED_RECORDS"), WORDS);
    assert_int_equal(count_words(runner, "-Dmapreduce.task.io.sort.mb=1", "SPILLED_RECORDS"),
                     WORDS);

    const char *many = "-Dmapreduce.task.io.sort.mb=1 -Dmapreduce.map.sort.spill.percent=0.1";
    assert_int_equal(count_words(runner, many, "SPILLED_RECORDS"), 2 * WORDS);
    AUTO_FREE char *in_pairs = xformat("%s -Dmapreduce.task.io.sort.factor=2", many);
    assert_true(count_words(runner, in_pairs, "SPILLED_RECORDS") > 4 * WORDS);
}

static void a_reducer_merges_through_disk_when_its_memory_is_small(void **state)
{
    struct runner runner = {API_JOBS, .memory_mb = 1, .url = "."};
    assert_true(count_words(runner, SPLIT_SIZE "130000", "SPILLED_RECORDS") > WORDS);
}

static void fetches_resume_where_they_broke_off(void **state)
{
    server.drop_every = 3;
    for (int64_t memory_mb = 1; memory_mb <= 1024; memory_mb *= 1024) {
        struct runner runner = {API_JOBS, memory_mb, .url = "."};
        assert_true(count_words(runner, SPLIT_SIZE "130000", "FAILED_SHUFFLE") > 0);
    }
    server.drop_every = 0;
    assert_int_equal(server.open_sessions, 0);
}

static void change_byte(off_t offset)
{
    AUTO_CLOSE int fd = open("work/map-2", O_RDWR);
    char byte;
    assert_int_equal(pread(fd, &byte, 1, offset), 1);
    byte ^= 1;
    assert_int_equal(pwrite(fd, &byte, 1, offset), 1);
}

static void damage_index(void)
{
    change_byte(9);
}

static void damage_second_block(void)
{
    change_byte(100000);
}

static void cut_short(void)
{
    assert_int_equal(truncate("work/map-2", 100000), 0);
}

static void remove_file(void)
{
    assert_int_equal(unlink("work/map-2"), 0);
}

static void assert_map_is_lost(struct runner *runner, const char *settings, const char *words)
{
    struct error err;
    AUTO_FREE char *command = xformat("slow_count in out" SPLIT_SIZE "130000 %s", settings);
    assert_int_equal(runner_run(runner, command), EXIT_JOB_FAILED);
    assert_contains(runner->err.text, "is lost");
    assert_contains(runner->err.text, words);
    assert_int_equal(runner->err.kind, ERR_FAILED);
    assert_ok(tree_remove("out", &err));
    runner_close(runner);
}

static void damaged_output_is_blamed_on_its_map(void **state)
{
    static const struct {
        void (*harm)(void);
        const char *words;
    } cases[] = {
        {damage_index, "checksum"},
        {damage_second_block, "checksum"},
        {cut_short, "cut short"},
        {remove_file, "No such file"},
    };
    free(put_words());
    for (size_t i = 0; i < 4 * COUNT_OF(cases); i++) {
        struct runner runner = {API_JOBS, .memory_mb = i & 1 ? 1 : 1024, .url = i & 2 ? "." : NULL,
                                .after_maps = cases[i / 4].harm};
        assert_map_is_lost(&runner, "", cases[i / 4].words);
        assert_int_equal(runner.lost_map, 2);
    }
}

static void a_silent_node_is_given_up_on(void **state)
{
    free(put_words());
    server.is_down = true;
    struct runner runner = {API_JOBS, .url = "."};
    assert_map_is_lost(&runner, "-Dmapreduce.reduce.shuffle.fetch.retry.timeout-ms=30",
                       "no answer");
    assert_in_range(runner.lost_map, 0, MAPS - 1);
    server.is_down = false;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(records_are_rewritten_only_when_there_are_too_many_spills),
        scratch_test(a_reducer_merges_through_disk_when_its_memory_is_small),
        scratch_test(fetches_resume_where_they_broke_off),
        scratch_test(damaged_output_is_blamed_on_its_map),
        scratch_test(a_silent_node_is_given_up_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

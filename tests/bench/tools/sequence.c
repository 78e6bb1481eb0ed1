/* Bobbin's side of the SequenceFile benchmarks, written as a user's driver would be. It mirrors
 * peers/java/SequenceFiles.java, and prints a checksum and the seconds since its start. */
#include <inttypes.h>
#include <mr/job.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    KEY_SIZE = 10,
    VALUE_SIZE = 88,
    POOL_SIZE = 4 << 20,
    LOOK_UPS = 10000,
};

static mr_value key_of(int64_t number, char *digits)
{
    for (int i = KEY_SIZE - 1; i >= 0; i--, number /= 10)
        digits[i] = (char)('0' + number % 10);
    return mr_text(digits, KEY_SIZE);
}

static int64_t weigh(mr_value text)
{
    return text.size + (unsigned char)text.data[text.size - 1];
}

static int64_t write_file(mr_writer *writer, int64_t count, const char *text_path)
{
    static char pool[POOL_SIZE];
    FILE *text = fopen(text_path, "r");
    size_t size = text ? fread(pool, 1, sizeof pool, text) : 0;
    if (!text || fclose(text) != 0 || size <= VALUE_SIZE)
        mr_fail("cannot read %s", text_path);
    char digits[KEY_SIZE];
    for (int64_t i = 0; i < count; i++)
        mr_write(writer, key_of(i, digits),
                 mr_text(pool + (size_t)i * VALUE_SIZE % (size - VALUE_SIZE), VALUE_SIZE));
    mr_finish(writer);
    return count;
}

static int64_t read_file(mr_reader *reader)
{
    int64_t sum = 0;
    for (mr_value key, value; mr_read(reader, &key, &value);)
        sum += weigh(key) + weigh(value);
    return sum;
}

static int64_t look_up(mr_reader *reader, int64_t count)
{
    int64_t sum = 0;
    char digits[KEY_SIZE];
    mr_value value;
    for (int64_t i = 0; i < LOOK_UPS; i++)
        sum += mr_find(reader, key_of(i * 2654435761 % count, digits), &value) ? weigh(value) : 0;
    return sum;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void drive(mr_driver *driver, int argc, char **argv)
{
    if (argc != 5)
        mr_fail("usage: write|read|find plain|deflate|map PATH COUNT TEXT");
    const char *action = argv[0], *kind = argv[1], *path = argv[2];
    int64_t count = strtoll(argv[3], NULL, 10), sum;
    double start = now();
    if (strcmp(action, "write") == 0)
        sum = write_file(mr_create(path, .indexed = strcmp(kind, "map") == 0,
                                   .codec = strcmp(kind, "deflate") == 0 ? kind : NULL),
                         count, argv[4]);
    else
        sum =
            strcmp(action, "read") == 0 ? read_file(mr_open(path)) : look_up(mr_open(path), count);
    printf("%" PRId64 " %f\n", sum, now() - start);
}

MR_DRIVER(sequence, drive);

/* Reads files as one text, and prints its number of lines, a hash of them that ignores their
 * order, a hash that does not, and whether they are in byte order. It shares no code with the
 * engine whose output it checks. */
#include <err.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <xxhash.h>

struct line {
    char *text;
    size_t capacity;
    ssize_t size; /* with its newline */
};

struct fingerprint {
    uint64_t lines;
    uint64_t contents;
    uint64_t sequence;
    bool is_sorted;
    struct line recent[2];
};

static bool comes_before(const struct line *a, const struct line *b)
{
    int order = memcmp(a->text, b->text, (size_t)MIN(a->size, b->size) - 1);
    return order < 0 || (order == 0 && a->size < b->size);
}

static bool add_line(struct fingerprint *print, FILE *file)
{
    struct line *line = &print->recent[print->lines % 2];
    if ((line->size = getline(&line->text, &line->capacity, file)) < 0)
        return false;
    uint64_t hash = XXH3_64bits(line->text, (size_t)line->size);
    print->contents += hash;
    print->sequence = XXH3_64bits_withSeed(&hash, sizeof hash, print->sequence);
    if (++print->lines > 1 && comes_before(line, &print->recent[print->lines % 2]))
        print->is_sorted = false;
    return true;
}

int main(int argc, char **argv)
{
    static char buffer[128 << 10];
    struct fingerprint print = {.is_sorted = true};
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "r");
        if (!file)
            err(1, "%s", argv[i]);
        setvbuf(file, buffer, _IOFBF, sizeof buffer);
        while (add_line(&print, file))
            continue;
        if (ferror(file) || fclose(file) != 0)
            err(1, "%s", argv[i]);
    }
    printf("%" PRIu64 " %" PRIu64 " %" PRIu64 " %d\n", print.lines, print.contents, print.sequence,
           print.is_sorted);
    free(print.recent[0].text);
    free(print.recent[1].text);
    return 0;
}

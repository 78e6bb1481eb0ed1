#include "mapreduce/sort/tree.h"

#include "mapreduce/sort/contender.h"

enum {
    LONGEST_LINE_UP = 16,
    CONTENDERS = 4096, /* about, and one more for each run */
};

/* Sums up the next few records of the run's block, and returns the first. With none left, that is
 * a stand-in that loses every match. */
static struct contender *line_up(const struct tree *tree, uint32_t leaf)
{
    struct run_reader *reader = &tree->readers[leaf - tree->count];
    struct contender *first = &tree->contenders[(leaf - tree->count) * tree->line_up_length];
    if (reader->next == reader->end) {
        *first = (struct contender){
            {UINT64_MAX, UINT64_MAX - 1, UINT64_MAX}, .tie_mark = leaf, .leaf = leaf};
        return first;
    }
    const char *data = reader->next, *end = reader->end;
    struct likeness likeness = tree->likeness;
    bool own_order = tree->order.compare;
    struct contender *next = first;
    for (; next < first + tree->line_up_length && data < end; next++) {
        __builtin_prefetch(data + 512);
        struct record record = run_take_record(&data);
        if (own_order)
            *next = (struct contender){0};
        else
            sum_up(next, record, likeness, leaf);
        next->record = record;
        next->leaf = leaf;
        next->is_last = false;
    }
    next[-1].is_last = true;
    reader->next = data;
    return first;
}

__attribute__((noinline)) static bool wins(const struct tree *tree, const struct contender *a,
                                           const struct contender *b)
{
    if (!a->record.key || !b->record.key)
        return a->record.key;
    return record_compare(&tree->order, a->record, b->record) < 0;
}

/* Plays a record that takes the last winner's place, from its leaf to the root. Who wins cannot
 * be predicted, so the two are swapped without a branch. */
static ALWAYS_INLINE struct contender *replay(const struct tree *tree, size_t leaf,
                                              struct contender *winner)
{
    struct contender **nodes = tree->nodes;
    struct rank best = winner->rank;
    for (size_t i = leaf / 2; i > 0; i /= 2) {
        struct contender *other = nodes[i];
        uint64_t swap = UNLIKELY(other->tie_mark == winner->tie_mark)
                            ? -(uint64_t)wins(tree, other, winner)
                            : lower_mask(other->rank, best);
        best = choose_rank(swap, other->rank, best);
        uintptr_t exchange = ((uintptr_t)winner ^ (uintptr_t)other) & swap;
        nodes[i] = (struct contender *)((uintptr_t)other ^ exchange);
        winner = (struct contender *)((uintptr_t)winner ^ exchange);
    }
    return winner;
}

/* Plays every match under node `i`, and returns the winner. */
static struct contender *build(struct tree *tree, size_t i)
{
    if (i >= tree->count)
        return line_up(tree, (uint32_t)i);
    struct contender *left = build(tree, 2 * i), *right = build(tree, 2 * i + 1);
    bool left_wins = wins(tree, left, right);
    tree->nodes[i] = left_wins ? right : left;
    return left_wins ? left : right;
}

static int start_block(struct tree *tree, struct run_reader *reader, struct error *err)
{
    int64_t unread = reader->rest.size;
    if (run_reader_next_block(reader, &tree->unpacker, err) < 0) {
        tree->culprit = reader->rest.map;
        return -1;
    }
    tree->bytes_read += unread - reader->rest.size;
    return 0;
}

static struct record peek(const struct run_reader *reader)
{
    return run_take_record(&(const char *){reader->next});
}

static struct likeness likeness_of_all(const struct tree *tree)
{
    struct record first = peek(tree->readers);
    struct likeness likeness = likeness_of(first);
    for (const struct run_reader *reader = tree->readers; reader < tree->readers + tree->count;
         reader++) {
        likeness.key_prefix = MIN(likeness.key_prefix, reader->rest.likeness.key_prefix);
        likeness.value_prefix = MIN(likeness.value_prefix, reader->rest.likeness.value_prefix);
        likeness.longest_key = MAX(likeness.longest_key, reader->rest.likeness.longest_key);
        likeness.longest_value = MAX(likeness.longest_value, reader->rest.likeness.longest_value);
        likeness = likeness_with(likeness, first, peek(reader));
    }
    return likeness;
}

int tree_open(struct tree *tree, const struct run *runs, size_t count,
              const struct merge_options *options, struct error *err)
{
    size_t line_up_length = MIN(CONTENDERS / (count + 1) + 1, LONGEST_LINE_UP);
    *tree = (struct tree){
        .line_up_length = line_up_length,
        .order = options->order,
        .unpacker.codec = options->codec,
        .readers = xcalloc(count, sizeof *tree->readers),
        .contenders = xreallocarray(NULL, count * line_up_length, sizeof *tree->contenders),
        .nodes = xcalloc(count, sizeof *tree->nodes),
        .culprit = NO_MAP,
    };

    for (const struct run *run = runs; run < runs + count; run++) {
        struct run_reader *reader = &tree->readers[tree->count++];
        if (run_reader_open(reader, run, err) < 0) {
            tree->culprit = run->map;
            return -1;
        }
        if (start_block(tree, reader, err) < 0)
            return -1;
    }
    if (count > 0) {
        tree->likeness = likeness_of_all(tree);
        tree->nodes[0] = build(tree, 1);
    }
    return 0;
}

void tree_close(struct tree *tree)
{
    for (size_t i = 0; i < tree->count; i++)
        run_reader_close(&tree->readers[i]);
    free(tree->readers);
    free(tree->contenders);
    free(tree->nodes);
    buffer_clear(&tree->unpacker.packed);
    *tree = (struct tree){0};
}

ssize_t tree_next(struct tree *tree, struct record *records, size_t max, struct error *err)
{
    if (tree->count == 0)
        return 0;
    struct contender *winner = tree->nodes[0];
    if (tree->needs_block) {
        uint32_t leaf = winner->leaf;
        if (start_block(tree, &tree->readers[leaf - tree->count], err) < 0)
            return -1;
        winner = replay(tree, leaf, line_up(tree, leaf));
        tree->needs_block = false;
    }
    size_t count = 0;
    while (count < max && winner->record.key) {
        records[count++] = winner->record;
        struct contender *next = winner + 1;
        uint32_t leaf = winner->leaf;
        if (UNLIKELY(winner->is_last)) {
            const struct run_reader *reader = &tree->readers[leaf - tree->count];
            /* The next block would overwrite what has been gathered. */
            if ((tree->needs_block = reader->next == reader->end))
                break;
            next = line_up(tree, leaf);
        } else if (is_duplicate(winner, next)) {
            winner = next; /* it would win the same matches */
            continue;
        }
        winner = replay(tree, leaf, next);
    }
    tree->nodes[0] = winner;
    return (ssize_t)count;
}

#include "mapreduce/sort/tree.h"

/* A source's next record, summed up so that most matches are decided without a branch. */
struct tree_source {
    unsigned __int128 key_prefix; /* two prefixes, one after the other */
    uint64_t value_prefix;        /* 0 if the key goes on past them */
    bool goes_on;                 /* a tie must be settled by the records themselves */
    struct record record;
    struct run_reader reader;
};

/* No key has this prefix. */
#define EXHAUSTED ((unsigned __int128)UINT64_MAX << 64)

static inline void sum_up(const struct tree *tree, struct tree_source *source)
{
    if (UNLIKELY(tree->order.compare || !source->record.key)) {
        source->goes_on = source->record.key;
        source->key_prefix = source->record.key ? 0 : EXHAUSTED;
        return;
    }
    struct slice key = record_key(source->record);
    uint64_t first = prefix_at(key, tree->depth);
    uint64_t second = prefix_at(key, MIN(tree->depth + PREFIX_BYTES, key.size));
    uint64_t value = prefix_at(record_value(source->record), 0);
    source->key_prefix = (unsigned __int128)first << 64 | second;
    source->value_prefix = value & ((uint64_t)prefix_has_more(second) - 1);
    source->goes_on = prefix_has_more(second) | prefix_has_more(value);
}

static bool wins_tie(const struct tree *tree, const struct tree_source *a,
                     const struct tree_source *b)
{
    if (tree->order.compare)
        return record_compare(&tree->order, a->record, b->record) < 0;
    int order = 0;
    if (prefix_has_more((uint64_t)a->key_prefix))
        order = padded_compare(record_key(a->record), record_key(b->record),
                               tree->depth + 2 * PREFIX_BYTES);
    return (order ? order : padded_compare(record_value(a->record), record_value(b->record), 0)) <
           0;
}

static inline bool wins(const struct tree *tree, const struct tree_source *a,
                        const struct tree_source *b)
{
    unsigned __int128 keys = a->key_prefix ^ b->key_prefix;
    if (UNLIKELY(((uint64_t)keys | (uint64_t)(keys >> 64) | (a->value_prefix ^ b->value_prefix) |
                  !a->goes_on) == 0))
        return wins_tie(tree, a, b);
    return a->key_prefix < b->key_prefix + (a->value_prefix < b->value_prefix);
}

/* Plays the last winner, which has a new record, from its leaf to the root. */
static inline void replay(struct tree *tree, struct tree_source *winner)
{
    sum_up(tree, winner);
    for (size_t i = (tree->count + (size_t)(winner - tree->sources)) / 2; i > 0; i /= 2) {
        /* Who wins cannot be predicted, so the two are swapped without a branch. */
        struct tree_source *other = tree->nodes[i];
        uintptr_t swap =
            ((uintptr_t)other ^ (uintptr_t)winner) & -(uintptr_t)wins(tree, other, winner);
        tree->nodes[i] = (struct tree_source *)((uintptr_t)other ^ swap);
        winner = (struct tree_source *)((uintptr_t)winner ^ swap);
    }
    tree->nodes[0] = winner;
}

/* Plays every match under node `i`, and returns the winner. */
static struct tree_source *build(struct tree *tree, size_t i)
{
    if (i >= tree->count) {
        sum_up(tree, &tree->sources[i - tree->count]);
        return &tree->sources[i - tree->count];
    }
    struct tree_source *left = build(tree, 2 * i), *right = build(tree, 2 * i + 1);
    bool left_wins = wins(tree, left, right);
    tree->nodes[i] = left_wins ? right : left;
    return left_wins ? left : right;
}

static int start_block(struct tree *tree, struct tree_source *source, struct error *err)
{
    int64_t unread = source->reader.rest.size;
    int found = run_reader_next_block(&source->reader, &tree->unpacker, err);
    if (found < 0) {
        tree->culprit = source->reader.rest.map;
        return -1;
    }
    tree->bytes_read += unread - source->reader.rest.size;
    source->record = found ? run_reader_take(&source->reader) : (struct record){0};
    return 0;
}

static size_t shared_prefix(const struct tree *tree)
{
    const char *first = tree->sources[0].record.key;
    size_t shared = tree->sources[0].record.key_size;
    for (size_t i = 0; i < tree->count; i++) {
        const struct tree_source *source = &tree->sources[i];
        shared = MIN(shared, source->reader.rest.shared_prefix);
        shared = padded_common_prefix(first, source->record.key, shared);
    }
    return shared;
}

int tree_open(struct tree *tree, const struct run *runs, size_t count,
              const struct merge_options *options, struct error *err)
{
    *tree = (struct tree){
        .order = options->order,
        .unpacker.codec = options->codec,
        .sources = xcalloc(count, sizeof *tree->sources),
        .nodes = xcalloc(count, sizeof *tree->nodes),
        .culprit = NO_MAP,
    };

    for (const struct run *run = runs; run < runs + count; run++) {
        struct tree_source *source = &tree->sources[tree->count++];
        if (run_reader_open(&source->reader, run, err) < 0) {
            tree->culprit = run->map;
            return -1;
        }
        if (start_block(tree, source, err) < 0)
            return -1;
    }
    if (count > 0) {
        tree->depth = shared_prefix(tree);
        tree->nodes[0] = build(tree, 1);
    }
    return 0;
}

void tree_close(struct tree *tree)
{
    for (size_t i = 0; i < tree->count; i++)
        run_reader_close(&tree->sources[i].reader);
    free(tree->sources);
    free(tree->nodes);
    buffer_clear(&tree->unpacker.packed);
    *tree = (struct tree){0};
}

ssize_t tree_next(struct tree *tree, struct record *records, size_t max, struct error *err)
{
    if (tree->needs_block) {
        if (start_block(tree, tree->nodes[0], err) < 0)
            return -1;
        replay(tree, tree->nodes[0]);
        tree->needs_block = false;
    }
    size_t count = 0;
    while (count < max && tree->nodes[0] && tree->nodes[0]->record.key) {
        struct tree_source *source = tree->nodes[0];
        records[count++] = source->record;
        if (UNLIKELY(source->reader.next >= source->reader.end)) {
            tree->needs_block = true; /* which would overwrite what has been gathered */
            break;
        }
        source->record = run_reader_take(&source->reader);
        __builtin_prefetch(source->reader.next + 64);
        replay(tree, source);
    }
    return (ssize_t)count;
}

#include "mapreduce/sort/tree.h"

/* No record has this prefix. */
#define EXHAUSTED UINT64_MAX

struct tree_source {
    struct record record;
    struct run_reader reader;
};

struct tree_node {
    uint64_t prefix;
    struct tree_source *source;
};

static struct tree_node node_of(const struct tree *tree, struct tree_source *source)
{
    if (!source->record.key)
        return (struct tree_node){EXHAUSTED, source};
    uint64_t prefix = tree->order.compare ? 0 : prefix_at(record_key(source->record), tree->depth);
    return (struct tree_node){prefix, source};
}

static bool wins_tie(const struct tree *tree, struct tree_node a, struct tree_node b)
{
    if (a.prefix == EXHAUSTED)
        return false;
    struct record first = a.source->record, second = b.source->record;
    if (tree->order.compare)
        return record_compare(&tree->order, first, second) < 0;
    int order = 0;
    if (prefix_has_more(a.prefix))
        order = padded_compare(record_key(first), record_key(second), tree->depth + PREFIX_BYTES);
    return (order ? order : padded_compare(record_value(first), record_value(second), 0)) < 0;
}

static inline bool wins(const struct tree *tree, struct tree_node a, struct tree_node b)
{
    return UNLIKELY(a.prefix == b.prefix) ? wins_tie(tree, a, b) : a.prefix < b.prefix;
}

/* Plays the last winner's source, which has a new record, from its leaf to the root. */
static inline void replay(struct tree *tree, struct tree_source *source)
{
    struct tree_node winner = node_of(tree, source);
    for (size_t i = (tree->count + (size_t)(source - tree->sources)) / 2; i > 0; i /= 2) {
        /* Who wins cannot be predicted, so the two are swapped without a branch. */
        struct tree_node other = tree->nodes[i];
        uint64_t swap = -(uint64_t)wins(tree, other, winner);
        uint64_t prefixes = (other.prefix ^ winner.prefix) & swap;
        uintptr_t sources = ((uintptr_t)other.source ^ (uintptr_t)winner.source) & swap;
        tree->nodes[i].prefix = other.prefix ^ prefixes;
        tree->nodes[i].source = (struct tree_source *)((uintptr_t)other.source ^ sources);
        winner.prefix ^= prefixes;
        winner.source = (struct tree_source *)((uintptr_t)winner.source ^ sources);
    }
    tree->nodes[0] = winner;
}

/* Plays every match under node `i`, and returns the winner. */
static struct tree_node build(struct tree *tree, size_t i)
{
    if (i >= tree->count)
        return node_of(tree, &tree->sources[i - tree->count]);
    struct tree_node left = build(tree, 2 * i), right = build(tree, 2 * i + 1);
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
    tree->nodes[0].prefix = EXHAUSTED;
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
        if (start_block(tree, tree->nodes[0].source, err) < 0)
            return -1;
        replay(tree, tree->nodes[0].source);
        tree->needs_block = false;
    }
    size_t count = 0;
    while (count < max && tree->nodes[0].prefix != EXHAUSTED) {
        struct tree_source *source = tree->nodes[0].source;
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

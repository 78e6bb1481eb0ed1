/* key_table.h: the hash table in which a map's keys wait to be combined.
 *
 * Entries lie in an arena in the order they came, so the common keys lie together, and nothing
 * that a job sees depends on the hash. That lets it be seeded at random: no input can be made to
 * collide. An index cell holds an entry's place in the arena, under a few bits of its hash. */
#pragma once

#include <mr/job.h>

#include "mapreduce/record/bytes.h"

enum {
    SHORT_KEY = sizeof(struct mr_short_key_),
    ARENA_UNIT = 16,
};

struct key_entry {
    uint32_t key_size;
    uint32_t repeats; /* of `value`; 0 if the values are in `list` */
    union {
        int64_t value;
        struct value_list *list;
    };
    char key[]; /* filled with zeros to at least SHORT_KEY */
};

/* Counts `value` if it is the entry's first, or the same as all the others. */
static inline bool key_entry_repeat(struct key_entry *entry, int64_t value)
{
    if (entry->repeats ? entry->value != value : entry->list != NULL)
        return false;
    entry->value = value;
    entry->repeats++;
    return true;
}

struct key_table {
    struct mr_index_ index;
    struct region arena, cells;
    size_t arena_used, arena_limit;
    size_t count, max_cells;
    uint32_t place_mask; /* a cell's other bits are from the hash */
    uint64_t secret[24]; /* for long keys */
};

/* Between two calls of key_table_make_room, the arena may be asked for `slack` bytes. */
void key_table_init(struct key_table *table, size_t budget, size_t slack);
void key_table_destroy(struct key_table *table);

/* Prepares for `more` keys, at most 256. False if the table must be emptied first. */
bool key_table_make_room(struct key_table *table, size_t more);
void key_table_empty(struct key_table *table);

/* `key` must be padded. A new entry has no repeats and no list. */
struct key_entry *key_table_enter(struct key_table *table, struct slice key, uint32_t hash);

/* Memory that lasts until the table is emptied. */
void *key_table_allocate(struct key_table *table, size_t size);

/* The entry that came after `entry`, or the first after NULL; NULL after the last. */
struct key_entry *key_table_next(const struct key_table *table, struct key_entry *entry);

uint32_t key_table_hash(const struct key_table *table, struct slice key);

static inline uint32_t *key_table_cell(const struct key_table *table, uint32_t hash)
{
    return table->index.cells + (hash & table->index.mask);
}

static inline bool cell_may_match(const struct key_table *table, uint32_t cell, uint32_t hash)
{
    return (cell ^ hash) <= table->place_mask;
}

static inline struct key_entry *cell_entry(const struct key_table *table, uint32_t cell)
{
    return (void *)(table->arena.data + (size_t)(cell & table->place_mask) * ARENA_UNIT);
}

/* The entry that is most likely the key's, found without a branch. It is always readable, and
 * may be a stand-in with no repeats. */
static inline struct key_entry *key_table_guess(const struct key_table *table, uint32_t hash)
{
    const uint32_t *cells = key_table_cell(table, hash);
    uint32_t cell = cells[!cell_may_match(table, cells[0], hash)];
    return cell_entry(table, cell & -(uint32_t)cell_may_match(table, cell, hash));
}

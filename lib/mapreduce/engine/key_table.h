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
    ARENA_UNIT = 32,             /* so that no entry with a short key lies across two cache lines */
    STAND_IN_BYTES = ARENA_UNIT, /* at the arena's start, where an empty cell leads */
};

/* The key_size of a header that stands before other memory; its `value` is that memory's size. */
#define NOT_A_KEY UINT32_MAX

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

static inline void key_entry_prefetch_list(const struct key_entry *entry)
{
    const char *list = entry->repeats || !entry->list ? entry->key : (const char *)entry->list;
    __builtin_prefetch(list, 1);
    __builtin_prefetch(list + 48, 1);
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

/* The entry of the hash's first cell. It is always readable, and may be a stand-in with no
 * repeats. */
static inline struct key_entry *key_table_first_guess(const struct key_table *table, uint32_t hash)
{
    return cell_entry(table, *key_table_cell(table, hash));
}

/* A better guess, from two cells and their bits of the hash, and still without a branch. */
static inline struct key_entry *key_table_guess(const struct key_table *table, uint32_t hash)
{
    const uint32_t *cells = key_table_cell(table, hash);
    uint32_t cell = cells[!cell_may_match(table, cells[0], hash)];
    return cell_entry(table, cell & -(uint32_t)cell_may_match(table, cell, hash));
}

static inline size_t entry_size(size_t key_size)
{
    return round_up(sizeof(struct key_entry) + key_size, ARENA_UNIT);
}

/* The entry that came after `entry`, or the first after NULL; NULL after the last. */
static inline struct key_entry *key_table_next(const struct key_table *table,
                                               struct key_entry *entry)
{
    char *next =
        entry ? (char *)entry + entry_size(entry->key_size) : table->arena.data + STAND_IN_BYTES;
    for (; next < table->arena.data + table->arena_used; next += entry->value) {
        entry = (struct key_entry *)next;
        if (entry->key_size != NOT_A_KEY)
            return entry;
    }
    return NULL;
}

static inline struct key_entry *key_table_take(struct key_table *table, size_t size)
{
    struct key_entry *entry = (void *)(table->arena.data + table->arena_used);
    table->arena_used += size;
    __builtin_prefetch((char *)entry + 512, 1);
    return entry;
}

static inline uint32_t cell_for(const struct key_table *table, const struct key_entry *entry,
                                uint32_t hash)
{
    size_t place = (size_t)((const char *)entry - table->arena.data) / ARENA_UNIT;
    return (hash & ~table->place_mask) | (uint32_t)place;
}

/* Fills an empty cell. The caller writes the key. */
static inline struct key_entry *key_table_add(struct key_table *table, uint32_t *cell,
                                              uint32_t key_size, uint32_t hash)
{
    struct key_entry *entry = key_table_take(table, entry_size(key_size));
    *entry = (struct key_entry){.key_size = key_size};
    *cell = cell_for(table, entry, hash);
    table->count++;
    return entry;
}

static inline bool key_entry_has_short(const struct key_entry *entry, struct mr_short_key_ key,
                                       uint32_t size)
{
    return LIKELY(load_word(entry->key) == key.words[0]) &&
           LIKELY(load_word(entry->key + 8) == key.words[1]) && LIKELY(entry->key_size == size);
}

static inline struct key_entry *key_table_enter_short(struct key_table *table,
                                                      struct mr_short_key_ key, uint32_t size,
                                                      uint32_t hash)
{
    uint32_t *cell;
    for (uint32_t probe = hash; *(cell = key_table_cell(table, probe)); probe++)
        if (cell_may_match(table, *cell, hash) &&
            key_entry_has_short(cell_entry(table, *cell), key, size))
            return cell_entry(table, *cell);
    struct key_entry *entry = key_table_add(table, cell, size, hash);
    memcpy(entry->key, &key, sizeof key);
    return entry;
}

#include "mapreduce/engine/key_table.h"

#include <sys/random.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_CELLS = 1024,
    GROWTH = 4,
    REHASH_BATCH = 64,
};

void key_table_init(struct key_table *table, size_t budget, size_t slack)
{
    size_t max_cells = FIRST_CELLS;
    while (2 * max_cells * sizeof(uint32_t) <= budget / 4)
        max_cells *= 2;
    *table = (struct key_table){
        .arena = region_map(budget + slack),
        .cells = region_map(max_cells * sizeof(uint32_t)),
        .arena_used = STAND_IN_BYTES,
        .arena_limit = budget - max_cells * sizeof(uint32_t),
        .index.mask = FIRST_CELLS - 1,
        .max_cells = max_cells,
        .place_mask = (uint32_t)(UINT64_MAX >> __builtin_clzll((budget + slack) / ARENA_UNIT)),
    };
    table->index.cells = (uint32_t *)table->cells.data;
    if (getrandom(table->secret, sizeof table->secret, 0) != sizeof table->secret)
        abort(); /* a request this small is never cut short */
    memcpy(table->index.secret, table->secret, sizeof table->index.secret);
}

void key_table_destroy(struct key_table *table)
{
    region_unmap(&table->arena);
    region_unmap(&table->cells);
}

uint32_t key_table_hash(const struct key_table *table, struct slice key)
{
    if (key.size <= SHORT_KEY)
        return mr_short_hash_(&table->index, mr_short_key_(key.data, key.size));
    return (uint32_t)XXH3_64bits_withSecret(key.data, key.size, table->secret,
                                            sizeof table->secret);
}

void *key_table_allocate(struct key_table *table, size_t size)
{
    size = entry_size(size);
    struct key_entry *header = key_table_take(table, size);
    *header = (struct key_entry){.key_size = NOT_A_KEY, .value = (int64_t)size};
    return header->key;
}

static void clear_index(struct key_table *table)
{
    memset(table->index.cells, 0, (table->index.mask + 1) * sizeof(uint32_t));
}

/* The earliest keys, which tend to be the commonest, get the cells that are looked at first. */
static void grow_index(struct key_table *table)
{
    clear_index(table);
    table->index.mask = MIN(GROWTH * (table->index.mask + 1), table->max_cells) - 1;
    struct key_entry *entry = key_table_next(table, NULL);
    while (entry) {
        uint32_t hashes[REHASH_BATCH];
        uint32_t cells[REHASH_BATCH];
        size_t count = 0;
        for (; entry && count < REHASH_BATCH; entry = key_table_next(table, entry), count++) {
            hashes[count] = key_table_hash(table, (struct slice){entry->key, entry->key_size});
            cells[count] = cell_for(table, entry, hashes[count]);
            __builtin_prefetch(key_table_cell(table, hashes[count]), 1);
        }
        for (size_t i = 0; i < count; i++) {
            while (*key_table_cell(table, hashes[i]))
                hashes[i]++;
            *key_table_cell(table, hashes[i]) = cells[i];
        }
    }
}

bool key_table_make_room(struct key_table *table, size_t more)
{
    if (table->arena_used > table->arena_limit)
        return false;
    size_t cells = table->index.mask + 1, count = table->count + more;
    /* A sparse index has fewer collisions, so it grows early while it may. */
    if (cells < table->max_cells && count > cells / 4)
        grow_index(table);
    return count <= (table->index.mask + 1) / 2;
}

void key_table_empty(struct key_table *table)
{
    clear_index(table);
    table->arena_used = STAND_IN_BYTES;
    table->count = 0;
}

struct key_entry *key_table_enter(struct key_table *table, struct slice key, uint32_t hash)
{
    if (key.size <= SHORT_KEY)
        return key_table_enter_short(table, mr_short_key_(key.data, key.size), (uint32_t)key.size,
                                     hash);
    uint32_t *cell;
    for (uint32_t probe = hash; *(cell = key_table_cell(table, probe)); probe++) {
        struct key_entry *entry = cell_entry(table, *cell);
        if (cell_may_match(table, *cell, hash) &&
            padded_equal((struct slice){entry->key, entry->key_size}, key))
            return entry;
    }
    struct key_entry *entry = key_table_add(table, cell, (uint32_t)key.size, hash);
    padded_copy(entry->key, key.data, key.size);
    return entry;
}

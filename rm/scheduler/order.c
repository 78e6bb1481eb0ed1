#include "rm/scheduler/order.h"

#include <string.h>

enum side {
    BEFORE,
    AFTER
};

/* Stands in for a missing child, which saves a branch that could not be predicted. */
static const struct order_entry nobody;

/* Returns whether the summary changed. */
static inline bool summarise(struct order_entry *entry)
{
    const struct order_entry *before = entry->child[BEFORE] ? entry->child[BEFORE] : &nobody;
    const struct order_entry *after = entry->child[AFTER] ? entry->child[AFTER] : &nobody;
    shape_set changes = 0;
    for (int demand = 0; demand < DEMAND_COUNT; demand++) {
        shape_set shapes = entry->own[demand] | before->subtree[demand] | after->subtree[demand];
        changes |= shapes ^ entry->subtree[demand];
        entry->subtree[demand] = shapes;
    }
    return changes != 0;
}

static void summarise_upwards(struct order_entry *entry)
{
    while (entry && summarise(entry))
        entry = entry->parent;
}

static struct order_entry **link_to(struct order_entry **order, const struct order_entry *entry)
{
    struct order_entry *parent = entry->parent;
    return parent ? &parent->child[parent->child[AFTER] == entry] : order;
}

/* The subtree keeps its members, so nothing above it changes. */
static void rotate_above_parent(struct order_entry **order, struct order_entry *entry)
{
    struct order_entry *parent = entry->parent;
    int side = parent->child[AFTER] == entry;
    struct order_entry *inner = entry->child[!side];

    *link_to(order, parent) = entry;
    entry->parent = parent->parent;
    entry->child[!side] = parent;
    parent->parent = entry;
    parent->child[side] = inner;
    if (inner)
        inner->parent = parent;
    memcpy(entry->subtree, parent->subtree, sizeof entry->subtree);
    summarise(parent);
}

/* SplitMix64's finaliser: weights that look random but are the same on every run. */
static uint64_t scramble(uint64_t number)
{
    number = (number ^ (number >> 30)) * 0xbf58476d1ce4e5b9;
    number = (number ^ (number >> 27)) * 0x94d049bb133111eb;
    return number ^ (number >> 31);
}

void order_insert(struct order_entry **order, struct order_entry *entry)
{
    struct order_entry **link = order;
    entry->parent = entry->child[BEFORE] = entry->child[AFTER] = NULL;
    entry->weight = scramble(entry->rank.turn);
    while (*link) {
        entry->parent = *link;
        link = &entry->parent->child[rank_before(entry->parent->rank, entry->rank)];
    }
    *link = entry;
    summarise(entry);
    summarise_upwards(entry->parent);
    while (entry->parent && entry->parent->weight < entry->weight)
        rotate_above_parent(order, entry);
}

void order_remove(struct order_entry **order, struct order_entry *entry)
{
    struct order_entry **child = entry->child;
    while (child[BEFORE] && child[AFTER])
        rotate_above_parent(order, child[child[BEFORE]->weight < child[AFTER]->weight]);

    struct order_entry *heir = child[child[BEFORE] == NULL];
    *link_to(order, entry) = heir;
    if (heir)
        heir->parent = entry->parent;
    summarise_upwards(entry->parent);
}

static struct order_entry *outermost(struct order_entry *entry, enum side side)
{
    while (entry && entry->child[side])
        entry = entry->child[side];
    return entry;
}

/* The nearest ancestor that lies on that side of it. */
static struct order_entry *ancestor_on(const struct order_entry *entry, enum side side)
{
    while (entry->parent && entry->parent->child[side] == entry)
        entry = entry->parent;
    return entry->parent;
}

static struct order_entry *neighbour(struct order_entry *entry, enum side side)
{
    return entry->child[side] ? outermost(entry->child[side], !side) : ancestor_on(entry, side);
}

void order_update(struct order_entry **order, struct order_entry *entry, struct rank rank)
{
    enum side towards = rank_before(entry->rank, rank) ? AFTER : BEFORE;
    bool has_moved = towards == AFTER || rank_before(rank, entry->rank);
    const struct order_entry *next = has_moved ? neighbour(entry, towards) : NULL;
    entry->rank = rank;
    summarise_upwards(entry);
    if (next && rank_before(next->rank, rank) == (towards == AFTER)) {
        order_remove(order, entry);
        order_insert(order, entry);
    }
}

struct order_entry *order_first_wanting(struct order_entry *order, enum demand demand,
                                        shape_set shapes)
{
    if (!(order_shapes(order, demand) & shapes))
        return NULL;
    for (struct order_entry *entry = order;;) {
        if (order_shapes(entry->child[BEFORE], demand) & shapes)
            entry = entry->child[BEFORE];
        else if (entry->own[demand] & shapes)
            return entry;
        else
            entry = entry->child[AFTER];
    }
}

struct order_entry *order_next_wanting(struct order_entry *entry, enum demand demand,
                                       shape_set shapes)
{
    while (!(order_shapes(entry->child[AFTER], demand) & shapes)) {
        entry = ancestor_on(entry, AFTER);
        if (!entry || (entry->own[demand] & shapes))
            return entry;
    }
    return order_first_wanting(entry->child[AFTER], demand, shapes);
}

struct order_entry *order_last(struct order_entry *order)
{
    return outermost(order, AFTER);
}

struct order_entry *order_previous(struct order_entry *entry)
{
    return neighbour(entry, BEFORE);
}

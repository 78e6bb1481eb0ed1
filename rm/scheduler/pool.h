/* pool.h: a set of nodes, indexed by their available room.
 *
 * Nodes are grouped by available vcores, and each group is a heap by available memory. Whether
 * any node has enough of both is thus read off the tops of the heaps. */
#pragma once

#include "base/hash_table.h"
#include "protocol/resources.h"

enum {
    POOL_GROUPS = 64 /* the last holds all with more vcores too */
};

struct sched_node;
struct watch;

/* A node's place in one pool. */
struct membership {
    struct pool *pool;
    struct sched_node *node;
    uint32_t group, index;
};

struct pool_slot {
    int64_t memory_mb;
    struct membership *member;
};

struct pool_heap {
    struct pool_slot *slots;
    uint32_t count, capacity;
};

/* Zeroed means empty. */
struct pool {
    uint64_t occupied_groups;
    struct pool_heap groups[POOL_GROUPS];
    int64_t node_count;
    struct watch *watches;

    char *name; /* of a label or a rack */
    int64_t references;
    UT_hash_handle hh;
};

/* Finds or makes the pool of that name in a table. It lasts until each hold is dropped. */
struct pool *pool_hold(struct pool **table, const char *name);
void pool_drop(struct pool **table, struct pool *pool);
struct pool *pool_named(struct pool *table, const char *name);
/* Frees the memory of a pool that has no members. */
void pool_clear(struct pool *pool);

/* `member` must stay where it is until it leaves. It starts with no room. */
void pool_join(struct pool *pool, struct membership *member, struct sched_node *node);
void pool_leave(struct membership *member);
void pool_set_room(struct membership *member, int64_t memory_mb, int64_t vcores);

struct node_test {
    bool (*passes)(const struct sched_node *node, const void *arg);
    const void *arg;
};

/* A node that passes, with at least that much memory and vcores; emptier ones are tried first. */
struct sched_node *pool_find(const struct pool *pool, struct resources least,
                             struct node_test test);

/* Of the nodes that pass, the one that lacks the smallest part of `wanted`. */
struct sched_node *pool_closest(const struct pool *pool, struct resources wanted,
                                struct node_test test);

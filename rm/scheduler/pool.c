#include "rm/scheduler/pool.h"

#include <assert.h>
#include <math.h>

struct pool *pool_named(struct pool *table, const char *name)
{
    struct pool *pool;
    HASH_FIND_STR(table, name, pool);
    return pool;
}

struct pool *pool_hold(struct pool **table, const char *name)
{
    struct pool *pool = pool_named(*table, name);
    if (!pool) {
        pool = xcalloc(1, sizeof *pool);
        pool->name = xstrdup(name);
        HASH_ADD_STR(*table, name, pool);
    }
    pool->references++;
    return pool;
}

void pool_drop(struct pool **table, struct pool *pool)
{
    if (--pool->references > 0)
        return;
    HASH_DEL(*table, pool);
    pool_clear(pool);
    free(pool);
}

void pool_clear(struct pool *pool)
{
    assert(pool->node_count == 0);
    for (int group = 0; group < POOL_GROUPS; group++)
        free(pool->groups[group].slots);
    free(pool->name);
}

static void put(struct pool_heap *heap, uint32_t index, struct pool_slot slot)
{
    heap->slots[index] = slot;
    slot.member->index = index;
}

/* Fills the hole at `index` with `slot`, moving it up or down to where it belongs. */
static void sift(struct pool_heap *heap, uint32_t index, struct pool_slot slot)
{
    const struct pool_slot *slots = heap->slots;
    for (; index > 0 && slots[(index - 1) / 2].memory_mb < slot.memory_mb; index = (index - 1) / 2)
        put(heap, index, slots[(index - 1) / 2]);
    for (uint32_t child; (child = 2 * index + 1) < heap->count; index = child) {
        child += child + 1 < heap->count && slots[child + 1].memory_mb > slots[child].memory_mb;
        if (slots[child].memory_mb <= slot.memory_mb)
            break;
        put(heap, index, slots[child]);
    }
    put(heap, index, slot);
}

static void enter_group(struct membership *member, uint32_t group, int64_t memory_mb)
{
    struct pool_heap *heap = &member->pool->groups[group];
    if (heap->count == heap->capacity) {
        heap->capacity = heap->capacity ? 2 * heap->capacity : 4;
        heap->slots = xreallocarray(heap->slots, heap->capacity, sizeof *heap->slots);
    }
    member->group = group;
    member->pool->occupied_groups |= UINT64_C(1) << group;
    sift(heap, heap->count++, (struct pool_slot){memory_mb, member});
}

static void leave_group(struct membership *member)
{
    struct pool_heap *heap = &member->pool->groups[member->group];
    if (member->index != --heap->count)
        sift(heap, member->index, heap->slots[heap->count]);
    if (heap->count == 0)
        member->pool->occupied_groups &= ~(UINT64_C(1) << member->group);
}

void pool_join(struct pool *pool, struct membership *member, struct sched_node *node)
{
    *member = (struct membership){.pool = pool, .node = node};
    pool->node_count++;
    enter_group(member, 0, 0);
}

void pool_leave(struct membership *member)
{
    member->pool->node_count--;
    leave_group(member);
}

static uint32_t group_of(int64_t vcores)
{
    return vcores < POOL_GROUPS ? (uint32_t)vcores : POOL_GROUPS - 1;
}

void pool_set_room(struct membership *member, int64_t memory_mb, int64_t vcores)
{
    if (group_of(vcores) == member->group) {
        sift(&member->pool->groups[member->group], member->index,
             (struct pool_slot){memory_mb, member});
    } else {
        leave_group(member);
        enter_group(member, group_of(vcores), memory_mb);
    }
}

static int take_highest(uint64_t *groups)
{
    int group = 63 - __builtin_clzll(*groups);
    *groups &= ~(UINT64_C(1) << group);
    return group;
}

static struct sched_node *find_beneath(const struct pool_heap *heap, uint32_t index,
                                       int64_t least_mb, const struct node_test *test)
{
    if (index >= heap->count || heap->slots[index].memory_mb < least_mb)
        return NULL;
    struct sched_node *node = heap->slots[index].member->node;
    if (test->passes(node, test->arg))
        return node;
    node = find_beneath(heap, 2 * index + 1, least_mb, test);
    return node ? node : find_beneath(heap, 2 * index + 2, least_mb, test);
}

struct sched_node *pool_find(const struct pool *pool, struct resources least, struct node_test test)
{
    struct sched_node *node = NULL;
    uint64_t groups = pool->occupied_groups & (UINT64_MAX << group_of(least.vcores));
    while (groups && !node)
        node = find_beneath(&pool->groups[take_highest(&groups)], 0, least.memory_mb, &test);
    return node;
}

struct closest {
    struct resources wanted;
    struct node_test test;
    struct sched_node *node;
    double lack;
};

static double part_lacking(int64_t wanted, int64_t room)
{
    return wanted > room ? (double)(wanted - room) / (double)wanted : 0;
}

static void improve(struct closest *best, const struct pool *pool, int group, uint32_t index)
{
    const struct pool_heap *heap = &pool->groups[group];
    if (index >= heap->count)
        return;
    const struct pool_slot *slot = &heap->slots[index];
    double lack = part_lacking(best->wanted.memory_mb, slot->memory_mb) +
                  part_lacking(best->wanted.vcores, group);
    if (lack >= best->lack)
        return;
    if (best->test.passes(slot->member->node, best->test.arg)) {
        best->node = slot->member->node;
        best->lack = lack;
    } else {
        improve(best, pool, group, 2 * index + 1);
        improve(best, pool, group, 2 * index + 2);
    }
}

struct sched_node *pool_closest(const struct pool *pool, struct resources wanted,
                                struct node_test test)
{
    struct closest best = {wanted, test, NULL, INFINITY};
    for (uint64_t groups = pool->occupied_groups; groups;)
        improve(&best, pool, take_highest(&groups), 0);
    return best.node;
}

#include "rm/scheduler/locality.h"

#include "rm/scheduler/state.h"

enum reach {
    REACH_NODES,
    REACH_RACKS,
    REACH_ANYWHERE,
};

struct watch {
    struct preferences *watcher;
    struct watch **list; /* a node's or a rack's */
    struct watch *next, *prev;
};

struct preferences {
    struct ask *ask;
    struct strings nodes, racks;
    bool is_delayed;
    int64_t delayed_since_ms;

    /* While it is parked. */
    struct watch *watches;
    size_t watch_count;
    int64_t wake_ms;
    struct preferences *next, *prev;
};

static void copy_names(struct strings *copy, const struct strings *names)
{
    for (size_t i = 0; names && i < names->count; i++)
        strings_add(copy, names->items[i]);
}

struct preferences *locality_new(struct ask *ask, const struct sched_ask *request)
{
    if (!(request->nodes && request->nodes->count) && !(request->racks && request->racks->count))
        return NULL;
    struct preferences *preferences = xcalloc(1, sizeof *preferences);
    preferences->ask = ask;
    copy_names(&preferences->nodes, request->nodes);
    copy_names(&preferences->racks, request->racks);
    preferences->watches =
        xcalloc(preferences->nodes.count + preferences->racks.count, sizeof(struct watch));
    return preferences;
}

void locality_free(struct preferences *preferences)
{
    if (!preferences)
        return;
    strings_clear(&preferences->nodes);
    strings_clear(&preferences->racks);
    free(preferences->watches);
    free(preferences);
}

static struct scheduler *scheduler_of(const struct preferences *preferences)
{
    return preferences->ask->app->account.scheduler;
}

static void unpark(struct preferences *preferences)
{
    for (size_t i = 0; i < preferences->watch_count; i++) {
        struct watch *watch = &preferences->watches[i];
        DL_DELETE(*watch->list, watch);
    }
    preferences->watch_count = 0;
    DL_DELETE(scheduler_of(preferences)->parked, preferences);
    preferences->ask->is_parked = false;
    asks_refresh(preferences->ask->app);
}

void locality_reset(struct ask *ask)
{
    if (ask->is_parked)
        unpark(ask->preferences);
    ask->preferences->is_delayed = false;
}

/* Each name stands for a node, a rack or, for a node in a rack, both. */
struct place {
    struct sched_node *node;
    struct pool *rack;
};

static size_t place_count(const struct preferences *preferences)
{
    return preferences->nodes.count + preferences->racks.count;
}

static struct place place_at(const struct preferences *preferences, size_t index)
{
    const struct nodes *nodes = &scheduler_of(preferences)->nodes;
    if (index >= preferences->nodes.count)
        return (struct place){
            .rack = pool_named(nodes->racks,
                               preferences->racks.items[index - preferences->nodes.count])};
    struct sched_node *node;
    HASH_FIND_STR(nodes->by_name, preferences->nodes.items[index], node);
    return (struct place){node, node ? node->rack : NULL};
}

static bool has_room(const struct sched_node *node, const void *shape)
{
    return node_has_room(node, shape);
}

static struct sched_node *find_within(const struct preferences *preferences, enum reach reach)
{
    const struct shape *shape = preferences->ask->shape;
    for (size_t i = 0; i < place_count(preferences); i++) {
        struct place place = place_at(preferences, i);
        struct sched_node *node = NULL;
        if (reach == REACH_NODES && place.node && node_has_room(place.node, shape))
            node = place.node;
        else if (reach == REACH_RACKS && place.rack)
            node = pool_find(place.rack, shape->key.charge, (struct node_test){has_room, shape});
        if (node)
            return node;
    }
    return NULL;
}

struct sched_node *locality_find(const struct ask *ask)
{
    struct sched_node *node = find_within(ask->preferences, REACH_NODES);
    return node ? node : find_within(ask->preferences, REACH_RACKS);
}

static void add_watch(struct preferences *preferences, struct watch **list)
{
    struct watch *watch = &preferences->watches[preferences->watch_count++];
    *watch = (struct watch){preferences, list};
    DL_APPEND(*list, watch);
}

/* Returns false if there is nothing within that reach to wait for. */
static bool watch_within(struct preferences *preferences, enum reach reach)
{
    for (size_t i = 0; i < place_count(preferences); i++) {
        struct place place = place_at(preferences, i);
        if (reach == REACH_RACKS && place.rack)
            add_watch(preferences, &place.rack->watches);
        else if (place.node)
            add_watch(preferences, &place.node->watches);
    }
    return preferences->watch_count > 0;
}

/* Delays are all alike, so the place is nearly always at the end. */
static void list_by_wake_time(struct preferences **parked, struct preferences *preferences)
{
    struct preferences *earlier = *parked ? (*parked)->prev : NULL;
    while (earlier && earlier->wake_ms > preferences->wake_ms)
        earlier = earlier == *parked ? NULL : earlier->prev;
    DL_APPEND_ELEM(*parked, earlier, preferences);
}

static bool prefers_any_rack(const struct preferences *preferences)
{
    for (size_t i = 0; i < place_count(preferences); i++)
        if (place_at(preferences, i).rack)
            return true;
    return false;
}

bool locality_park(struct ask *ask)
{
    struct preferences *preferences = ask->preferences;
    struct scheduler *scheduler = scheduler_of(preferences);
    int64_t wake_ms = preferences->is_delayed ? preferences->delayed_since_ms : scheduler->now_ms;
    for (enum reach reach = REACH_NODES; reach < REACH_ANYWHERE; reach++) {
        if (find_within(preferences, reach))
            return false;
        if (reach == REACH_NODES ? preferences->nodes.count == 0 : !prefers_any_rack(preferences))
            continue;
        wake_ms += scheduler->limits.locality_delay_ms;
        if (scheduler->now_ms >= wake_ms || !watch_within(preferences, reach))
            continue;

        if (!preferences->is_delayed)
            preferences->delayed_since_ms = scheduler->now_ms;
        preferences->is_delayed = ask->is_parked = true;
        preferences->wake_ms = wake_ms;
        list_by_wake_time(&scheduler->parked, preferences);
        asks_refresh(ask->app);
        return true;
    }
    return false;
}

static void wake_all(struct watch *const *list)
{
    while (*list)
        unpark((*list)->watcher);
}

void locality_wake_watchers(struct sched_node *node)
{
    if (!node->scheduler->parked)
        return;
    wake_all(&node->watches);
    if (node->rack)
        wake_all(&node->rack->watches);
}

void locality_wake_due(struct scheduler *scheduler)
{
    while (locality_next_ms(scheduler) <= scheduler->now_ms)
        unpark(scheduler->parked);
}

int64_t locality_next_ms(const struct scheduler *scheduler)
{
    return scheduler->parked ? scheduler->parked->wake_ms : INT64_MAX;
}

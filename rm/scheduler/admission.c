#include "rm/scheduler/admission.h"

#include "rm/scheduler/container.h"
#include "rm/scheduler/state.h"

/* Would `need` still have that kind of room if the AppMaster took its part of the node's? */
static bool keeps_room(const struct shape *need, enum room kind, const struct sched_node *node,
                       const struct shape *master)
{
    struct resources room = kind == ROOM_EVER ? node->capacity : node->lasting;
    int64_t places = need->places[kind];
    if (node_suits(node, need))
        places -= shape_places_in(need, room) -
                  shape_places_in(need, resources_subtract(room, master->key.charge));
    return places >= need->key.gang;
}

bool admission_is_safe(const struct sched_node *node, const struct shape *master)
{
    if (!resources_fit(master->key.charge, node->lasting))
        return false;
    const struct shape *need;
    DL_FOREACH (node->scheduler->shapes.all, need) {
        /* One that has lost its room already must not hold up everybody else. */
        bool matters =
            need == master->key.need || (need->admitted && shape_has_room(need, ROOM_LASTING));
        if (matters && !keeps_room(need, ROOM_LASTING, node, master))
            return false;
    }
    return true;
}

static bool is_safe(const struct sched_node *node, const void *master)
{
    return admission_is_safe(node, master);
}

static bool is_safe_alone(const struct sched_node *node, const void *arg)
{
    const struct shape *master = arg;
    return resources_fit(master->key.charge, node->capacity) &&
           (!master->key.need || keeps_room(master->key.need, ROOM_EVER, node, master));
}

static bool any_node(const struct scheduler *scheduler, const struct shape *master, enum room kind)
{
    if (!shape_has_room(master, kind) ||
        (master->key.need && !shape_has_room(master->key.need, kind)))
        return false;
    struct node_test test = {kind == ROOM_EVER ? is_safe_alone : is_safe, master};
    return pool_find(&scheduler->nodes.everywhere, (struct resources){0}, test) != NULL;
}

bool admission_is_possible(const struct scheduler *scheduler, const struct shape *master)
{
    return any_node(scheduler, master, ROOM_LASTING);
}

bool admission_is_ever_possible(const struct scheduler *scheduler, const struct shape *master)
{
    return any_node(scheduler, master, ROOM_EVER);
}

bool admission_allows(const struct ask *ask)
{
    enum obstacle obstacle = account_path_obstacle(&ask->app->account, ask->shape, NULL);
    return (obstacle == OBSTACLE_NONE || obstacle >= OBSTACLE_MAXIMUM) &&
           (!ask->shape->key.is_master ||
            admission_is_possible(ask->app->account.scheduler, ask->shape));
}

static void count_need(struct account_masters *masters, const struct shape *need, int change)
{
    size_t at = 0;
    while (at < masters->need_count && masters->needs[at].need != need)
        at++;
    if (at == masters->need_count) {
        masters->needs = xreallocarray(masters->needs, at + 1, sizeof *masters->needs);
        masters->needs[masters->need_count++] = (struct need_count){need, 0};
    }
    masters->needs[at].count += change;
    if (masters->needs[at].count == 0)
        masters->needs[at] = masters->needs[--masters->need_count];

    masters->largest_need = (struct resources){0};
    for (size_t i = 0; i < masters->need_count; i++)
        masters->largest_need = resources_max(masters->largest_need, masters->needs[i].need->total);
}

static void count_master(struct sched_app *app, int change)
{
    struct resources charge = resources_times(app->master->charge, change);
    for (struct account *account = &app->user->account; account; account = account->parent) {
        struct account_masters *masters = &account->masters;
        masters->used = resources_add(masters->used, charge);
        masters->count += change;
        if (app->runs_once) {
            masters->once_used = resources_add(masters->once_used, charge);
            masters->once_count += change;
            account_set_limits(account, account->limits);
        }
        if (app->need)
            count_need(masters, app->need, change);
    }
    if (app->need)
        app->need->admitted += change;
}

void admission_enter(struct sched_app *app)
{
    struct sched_node *node = app->master->node;
    node_set_lasting(node, resources_subtract(node->lasting, app->master->charge));
    count_master(app, +1);
}

void admission_leave(struct sched_app *app)
{
    struct sched_node *node = app->master->node;
    node_set_lasting(node, resources_add(node->lasting, app->master->charge));
    count_master(app, -1);

    struct shapes *shapes = &node->scheduler->shapes;
    struct shape *shape;
    DL_FOREACH (shapes->all, shape)
        shape->inadmissible = false;
    shapes_summarise(shapes);
}

static void count_later_arrivals(const struct sched_app *waiter, void (*count)(struct sched_app *))
{
    struct scheduler *scheduler = waiter->account.scheduler;
    for (struct sched_app *app = scheduler->admitted; app; app = app->next_admitted) {
        scheduler->review.work++;
        if (app->account.arrival > waiter->account.arrival)
            count(app);
    }
}

bool admission_allows_but_for_later_arrivals(const struct ask *ask)
{
    count_later_arrivals(ask->app, admission_leave);
    bool is_allowed = admission_allows(ask);
    count_later_arrivals(ask->app, admission_enter);
    return is_allowed;
}

const struct account *admission_broken_at(const struct sched_app *app)
{
    if (!app->need)
        return NULL;
    for (const struct account *account = &app->user->account; account; account = account->parent)
        if (!account_permits(account, resources_add(account->masters.used, app->need->total)) ||
            (!account->parent && !shape_has_room(app->need, ROOM_LASTING)))
            return account;
    return NULL;
}

bool admission_is_broken_alone(const struct sched_app *app)
{
    struct shape *master = ask_hold_master_shape(app);
    bool is_broken = !is_safe_alone(app->master->node, master) ||
                     account_path_obstacle(&app->account, master, NULL) == OBSTACLE_TOO_LARGE;
    shape_drop(app->account.scheduler, master);
    return is_broken;
}

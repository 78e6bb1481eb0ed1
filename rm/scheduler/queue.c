#include "rm/scheduler/queue.h"

#include <math.h>

#include "rm/scheduler/app.h"
#include "rm/scheduler/reserve.h"
#include "rm/scheduler/state.h"

struct queue *queues_root(const struct queues *queues)
{
    return queues->all[0];
}

struct queue *queues_get(const struct queues *queues, const struct queue_spec *spec)
{
    return queues->all[spec - queues->plan->queues];
}

/* Limits are rounded up, so that a small part of a small cluster is still a whole vcore. */
static struct resources round_up(double memory_mb, double vcores)
{
    return (struct resources){(int64_t)ceil(fmin(memory_mb, 1e15) - 1e-6),
                              (int64_t)ceil(fmin(vcores, 1e15) - 1e-6)};
}

static struct resources part_of(struct resources whole, double fraction)
{
    return round_up((double)whole.memory_mb * fraction, (double)whole.vcores * fraction);
}

static struct account_limits user_limits(const struct queue *queue)
{
    double factor = queue->spec->user_limit_factor;
    return (struct account_limits){
        .has_maximum = factor > 0,
        .maximum = round_up(queue->guaranteed_mb * factor, queue->guaranteed_vcores * factor)};
}

/* The part of the guarantee that a user gets under FIFO before others go first; 1 for no end. */
static double user_turn(const struct queue *queue)
{
    double least = queue->spec->minimum_user_percent / 100;
    return least > 0 && queue->users ? fmax(least, 1.0 / HASH_COUNT(queue->users)) : 1;
}

static void scale_to_cluster(struct account *account)
{
    struct resources cluster = account->scheduler->nodes.capacity;
    account_set_scale(account, (double)cluster.memory_mb, (double)cluster.vcores);
}

static void size_user(struct user *user)
{
    const struct queue *queue = user->queue;
    struct account *account = &user->account;
    double turn = user_turn(queue);
    account->is_fifo = queue->spec->fifo;
    if (!account->is_fifo)
        scale_to_cluster(account);
    else if (turn < 1)
        account_set_scale(account, queue->guaranteed_mb * turn, queue->guaranteed_vcores * turn);
    else
        account->per_mb = account->per_vcore = 0;
    account_set_limits(account, user_limits(queue));
}

static void size_app(struct sched_app *app)
{
    app->account.is_fifo = app->user->account.is_fifo;
    scale_to_cluster(&app->account);
}

/* What the queue's capacity would be if its parent had enough for all its children. */
static double claim(double percent, int64_t size, double of_parent)
{
    return percent > 0 ? of_parent * percent / 100 : (double)size;
}

static void size_guarantees(const struct queues *queues)
{
    struct claims {
        double memory_mb, vcores;
    };
    const struct queue_plan *plan = queues->plan;
    AUTO_FREE struct claims *sized = xcalloc(plan->queue_count, sizeof *sized);
    for (size_t i = 1; i < plan->queue_count; i++) {
        const struct queue_spec *spec = &plan->queues[i];
        sized[spec->parent].memory_mb += (double)spec->capacity.size.memory_mb;
        sized[spec->parent].vcores += (double)spec->capacity.size.vcores;
    }
    for (size_t i = 1; i < plan->queue_count; i++) {
        struct queue *queue = queues->all[i];
        const struct queue_amount *capacity = &queue->spec->capacity;
        const struct queue *parent = queues->all[queue->spec->parent];
        const struct claims *siblings = &sized[queue->spec->parent];
        queue->guaranteed_mb =
            claim(capacity->percent, capacity->size.memory_mb, parent->guaranteed_mb);
        queue->guaranteed_vcores =
            claim(capacity->percent, capacity->size.vcores, parent->guaranteed_vcores);
        /* Sizes that the parent cannot all meet shrink alike. */
        if (siblings->memory_mb > parent->guaranteed_mb)
            queue->guaranteed_mb *= parent->guaranteed_mb / siblings->memory_mb;
        if (siblings->vcores > parent->guaranteed_vcores)
            queue->guaranteed_vcores *= parent->guaranteed_vcores / siblings->vcores;
    }
}

static int64_t lowered(int64_t amount, int64_t limit)
{
    return limit > 0 && limit < amount ? limit : amount;
}

static void size_queue(struct queue *queue, struct resources ceiling)
{
    const struct queue_spec *spec = queue->spec;
    queue->maximum = part_of(ceiling, spec->maximum.percent > 0 ? spec->maximum.percent / 100 : 1);
    queue->maximum.memory_mb = lowered(queue->maximum.memory_mb, spec->maximum.size.memory_mb);
    queue->maximum.vcores = lowered(queue->maximum.vcores, spec->maximum.size.vcores);

    queue->account.is_fifo = queue->is_leaf && spec->fifo;
    account_set_scale(&queue->account, queue->guaranteed_mb, queue->guaranteed_vcores);
    account_set_limits(&queue->account,
                       (struct account_limits){
                           .has_maximum = !resources_equal(queue->maximum, ceiling),
                           .maximum = queue->maximum,
                           .has_master_maximum = spec->max_master_fraction > 0,
                           .master_maximum = part_of(queue->maximum, spec->max_master_fraction),
                           .max_masters = spec->max_parallel_apps,
                       });
}

static void resize_users(const struct queue *queue)
{
    for (struct user *user = queue->users; user; user = user->hh.next) {
        size_user(user);
        struct sched_app *app;
        DL_FOREACH (user->apps, app) {
            size_app(app);
            account_reorder(&app->account);
        }
        account_reorder(&user->account);
    }
}

void queues_resize(struct scheduler *scheduler)
{
    const struct queues *queues = &scheduler->queues;
    struct resources cluster = resources_times(scheduler->nodes.capacity, 1);
    queues_root(queues)->guaranteed_mb = (double)cluster.memory_mb;
    queues_root(queues)->guaranteed_vcores = (double)cluster.vcores;
    size_guarantees(queues);
    for (size_t i = 0; i < queues->plan->queue_count; i++) {
        struct queue *queue = queues->all[i];
        size_queue(queue, i == 0 ? cluster : queues->all[queue->spec->parent]->maximum);
    }
    for (size_t i = queues->plan->queue_count; i-- > 0;) {
        resize_users(queues->all[i]);
        account_reorder(&queues->all[i]->account);
    }
    scheduler->is_resized = false;
    scheduler->review.is_unsettled = true;
}

static struct user *find_user(const struct queue *queue, const char *name)
{
    struct user *user;
    HASH_FIND_STR(queue->users, name, user);
    return user;
}

bool queue_user_permits(const struct queue *queue, const char *name, struct resources more)
{
    const struct user *user = find_user(queue, name);
    struct account account = {.limits = user_limits(queue)};
    return account_permits(&account, user ? resources_add(user->account.used, more) : more);
}

static void count_applications(struct queue *queue, int change)
{
    for (struct account *account = &queue->account; account; account = account->parent)
        queue_of(account)->applications += change;
}

void queue_enter(struct queue *queue, const char *name, struct sched_app *app)
{
    double turn_before = user_turn(queue);
    struct user *user = find_user(queue, name);
    if (!user) {
        user = xcalloc(1, sizeof *user);
        account_init(&user->account, queue->account.scheduler, ACCOUNT_USER);
        user->queue = queue;
        user->name = xstrdup(name);
        HASH_ADD_STR(queue->users, name, user);
        size_user(user);
        account_attach(&user->account, &queue->account);
    }
    if (user_turn(queue) != turn_before)
        resize_users(queue);

    app->user = user;
    DL_APPEND(user->apps, app);
    count_applications(queue, +1);
    size_app(app);
    account_charge(&user->account, app->account.used, app->account.tasks);
    account_attach(&app->account, &user->account);
}

static void free_account(struct account *account)
{
    reserve_release_holds(account);
    if (account->parent)
        account_detach(account);
    free(account->masters.needs);
}

void queue_leave(struct sched_app *app)
{
    struct user *user = TAKE(app->user);
    struct queue *queue = user->queue;
    account_charge(&user->account, resources_negate(app->account.used), -app->account.tasks);
    account_detach(&app->account);
    count_applications(queue, -1);
    DL_DELETE(user->apps, app);
    if (user->apps)
        return;

    double turn_before = user_turn(queue);
    HASH_DEL(queue->users, user);
    free_account(&user->account);
    free(user->name);
    free(user);
    if (user_turn(queue) != turn_before)
        resize_users(queue);
}

static int check_applications_keep_queues(const struct queues *queues,
                                          const struct queue_plan *plan, struct error *err)
{
    for (size_t i = 0; queues->plan && i < queues->plan->queue_count; i++) {
        const struct queue *queue = queues->all[i];
        const char *path = queue->spec->path;
        if (!queue->users)
            continue;
        const struct queue_spec *successor = queue_plan_find(plan, path);
        if (successor && queue_plan_is_leaf(plan, (size_t)(successor - plan->queues)))
            continue;
        return error_set(err, ERR_CONFLICT,
                         QUEUE_KEY_PREFIX "%s.queues: queue %s cannot %s while it has "
                                          "applications; move them, or stop it and let them finish",
                         successor ? path : queues->plan->queues[queue->spec->parent].path, path,
                         successor ? "be divided" : "be removed");
    }
    return 0;
}

/* Takes the queue with that path out of the old tree, or makes it. */
static struct queue *carry_over(struct scheduler *scheduler, const char *path, struct queue *parent)
{
    struct queues *old = &scheduler->queues;
    const struct queue_spec *spec = old->plan ? queue_plan_find(old->plan, path) : NULL;
    if (spec)
        return TAKE(old->all[spec - old->plan->queues]);

    struct queue *queue = xcalloc(1, sizeof *queue);
    account_init(&queue->account, scheduler, ACCOUNT_QUEUE);
    if (parent)
        account_attach(&queue->account, &parent->account);
    return queue;
}

void queues_clear(struct queues *queues)
{
    if (!queues->plan)
        return;
    for (size_t i = queues->plan->queue_count; i-- > 0;)
        if (queues->all[i]) {
            free_account(&queues->all[i]->account);
            free(queues->all[i]);
        }
    free(queues->all);
    queue_plan_free(queues->plan);
}

int scheduler_set_queues(struct scheduler *scheduler, struct queue_plan *plan, struct error *err)
{
    if (check_applications_keep_queues(&scheduler->queues, plan, err) < 0) {
        queue_plan_free(plan);
        return -1;
    }
    struct queue **all = xcalloc(plan->queue_count, sizeof *all);
    for (size_t i = 0; i < plan->queue_count; i++) {
        const struct queue_spec *spec = &plan->queues[i];
        all[i] = carry_over(scheduler, spec->path, all[spec->parent]);
        all[i]->spec = spec;
        all[i]->name = queue_plan_name(plan, spec);
        all[i]->is_leaf = queue_plan_is_leaf(plan, i);
    }
    queues_clear(&scheduler->queues);
    scheduler->queues = (struct queues){plan, all};
    queues_resize(scheduler);
    return 0;
}

const struct queue_plan *scheduler_queues(const struct scheduler *scheduler)
{
    return scheduler->queues.plan;
}

struct sched_queue_status scheduler_queue_status(const struct scheduler *scheduler, size_t index)
{
    const struct queues *queues = &scheduler->queues;
    const struct queue *queue = queues->all[index];
    const struct account *account = &queue->account;
    struct sched_queue_status status = {
        .guarantee = round_up(queue->guaranteed_mb, queue->guaranteed_vcores),
        .maximum = queue->maximum,
        .used = account->used,
        .masters = account->masters.used,
        .applications = queue->applications,
        .running_applications = account->masters.count,
        .containers = account->masters.count + account->tasks,
    };
    for (size_t i = index; i < queues->plan->queue_count; i++)
        if (account_is_within(&queues->all[i]->account, account)) {
            status.pending = resources_add(status.pending, queues->all[i]->pending);
            status.pending_containers += queues->all[i]->pending_containers;
        }
    return status;
}

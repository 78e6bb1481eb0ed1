#include "rm/scheduler/app.h"

#include <assert.h>
#include <inttypes.h>

#include "queues/access.h"
#include "rm/scheduler/admission.h"
#include "rm/scheduler/ask.h"
#include "rm/scheduler/container.h"
#include "rm/scheduler/sizing.h"
#include "rm/scheduler/state.h"

static int check_count(const struct queue *queue, const struct sched_app *moving, struct error *err)
{
    for (const struct account *account = &queue->account; account; account = account->parent) {
        const struct queue *above = queue_of(account);
        int64_t limit = above->spec->max_applications;
        if (limit && above->applications >= limit &&
            !(moving && account_is_within(&moving->account, account)))
            return error_set(err, ERR_CONFLICT,
                             "queue %s is at its limit of %" PRId64
                             " applications (" QUEUE_KEY_PREFIX
                             "%s.maximum-applications); try again when one has ended",
                             above->spec->path, limit, above->spec->path);
    }
    return 0;
}

static int check_amount(const struct queue *queue, int64_t amount, int64_t limit, const char *unit,
                        const char *key_ending, struct error *err)
{
    if (limit == 0 || amount <= limit)
        return 0;
    return error_set(err, ERR_INVALID,
                     "a container of %" PRId64 " %s is above queue %s's maximum of %" PRId64
                     " (" QUEUE_KEY_PREFIX "%s.maximum-allocation-%s)",
                     amount, unit, queue->spec->path, limit, queue->spec->path, key_ending);
}

static int check_size(const struct queue *queue, struct resources size, struct error *err)
{
    struct resources limit = queue->spec->maximum_allocation;
    if (check_amount(queue, size.memory_mb, limit.memory_mb, "MB", "mb", err) < 0)
        return -1;
    return check_amount(queue, size.vcores, limit.vcores, "vcores", "vcores", err);
}

static struct queue *choose_queue(const struct queues *queues,
                                  const struct sched_submission *submission, struct error *err)
{
    const struct queue_spec *spec =
        submission->was_accepted && submission->queue
            ? queue_find_leaf(queues->plan, submission->queue, err)
            : queue_choose(queues->plan, submission->queue,
                           (struct queue_user){submission->user, submission->groups}, err);
    struct queue *queue = spec ? queues_get(queues, spec) : NULL;
    if (!queue || submission->was_accepted)
        return queue;
    if (check_count(queue, NULL, err) < 0 ||
        check_size(queue, resources_max(submission->master, submission->largest_task), err) < 0)
        return NULL;
    return queue;
}

struct sched_app *sched_app_add(struct scheduler *scheduler,
                                const struct sched_submission *submission, void *owner,
                                struct error *err)
{
    struct queue *queue = choose_queue(&scheduler->queues, submission, err);
    if (!queue)
        return NULL;

    const struct queue_spec *spec = queue->spec;
    struct sched_app *app = xcalloc(1, sizeof *app);
    account_init(&app->account, scheduler, ACCOUNT_APP);
    app->account.priority =
        submission->has_priority ? submission->priority : spec->default_priority;
    app->owner = owner;
    app->master_size = submission->master;
    app->runs_once = submission->runs_once;
    const char *label = submission->label ? submission->label : spec->default_label;
    if (label)
        app->label = pool_hold(&scheduler->nodes.labels, label);
    if (!resources_fit(submission->largest_task, (struct resources){0}))
        app->need = ask_hold_shape(app, &(struct sched_ask){.size = submission->largest_task,
                                                            .gang = submission->largest_gang});
    queue_enter(queue, submission->user, app);
    return app;
}

void sched_app_remove(struct sched_app *app)
{
    assert(LIST_EMPTY(&app->tasks) && !app->master);
    struct scheduler *scheduler = app->account.scheduler;
    sched_app_cancel(app);
    queue_leave(app);
    shape_drop(scheduler, app->need);
    if (app->label)
        pool_drop(&scheduler->nodes.labels, app->label);
    free(app);
}

void sched_app_wind_up(struct sched_app *app)
{
    assert(!app->master && !app->asks);
    shape_drop(app->account.scheduler, TAKE(app->need));
    app->is_winding_up = true;
}

bool sched_app_is_past_restart(const struct sched_app *app)
{
    return app->is_winding_up || (app->runs_once && account_has_had_task(&app->account));
}

const char *sched_app_queue(const struct sched_app *app)
{
    return app->user->queue->name;
}

const struct queue_spec *sched_app_queue_spec(const struct sched_app *app)
{
    return app->user->queue->spec;
}

struct resources sched_app_maximum(const struct sched_app *app)
{
    struct resources maximum = app->account.scheduler->limits.maximum;
    struct resources lower = sched_app_queue_spec(app)->maximum_allocation;
    if (lower.memory_mb && lower.memory_mb < maximum.memory_mb)
        maximum.memory_mb = lower.memory_mb;
    if (lower.vcores && lower.vcores < maximum.vcores)
        maximum.vcores = lower.vcores;
    return maximum;
}

int32_t sched_app_priority(const struct sched_app *app)
{
    return app->account.priority;
}

void sched_app_set_priority(struct sched_app *app, int32_t priority)
{
    app->account.priority = priority;
    account_refresh(&app->account);
}

static struct resources largest_container(const struct sched_app *app)
{
    struct resources largest = app->master_size;
    if (app->need)
        largest = resources_max(largest, app->need->key.charge);
    for (const struct ask *ask = app->asks; ask; ask = ask->next)
        largest = resources_max(largest, ask->size);
    return largest;
}

/* What it must be able to hold at once to go on, even if it is between tasks now. */
static struct resources lasting_with(const struct sched_app *app,
                                     const struct account_masters *others)
{
    if (!app->master)
        return (struct resources){0};
    struct resources need = app->need ? app->need->total : (struct resources){0};
    return resources_add(resources_add(others->used, app->master->charge),
                         resources_max(others->largest_need, need));
}

static bool has_room_for(const struct account *account, const struct sched_app *app)
{
    return account_permits(account, resources_add(account->used, app->account.used)) &&
           account_permits(account, lasting_with(app, &account->masters));
}

static int check_room_to_move(const struct sched_app *app, const struct queue *queue,
                              struct error *err)
{
    const char *path = queue->spec->path, *key = NULL;
    struct account user = queue_user_account(queue, app->user->name);
    if (!has_room_for(&user, app))
        key = "user-limit-factor";
    for (const struct account *account = &queue->account;
         !key && !account_is_within(&app->account, account); account = account->parent) {
        path = queue_of(account)->spec->path;
        if (!has_room_for(account, app))
            key = "maximum-capacity";
        else if (app->master && account->limits.max_masters &&
                 account->masters.count >= account->limits.max_masters)
            key = "max-parallel-apps";
    }
    if (!key)
        return 0;
    struct resources needed =
        resources_max(app->account.used, lasting_with(app, &(struct account_masters){0}));
    return error_set(err, ERR_CONFLICT,
                     "the application needs %" PRId64 " MB and %" PRId64
                     " vcores, and would put queue %s over its limit (" QUEUE_KEY_PREFIX "%s.%s)",
                     needed.memory_mb, needed.vcores, path, path, key);
}

int sched_app_move(struct sched_app *app, const char *queue_name, struct error *err)
{
    struct scheduler *scheduler = app->account.scheduler;
    const struct queue_spec *spec = queue_find_open(scheduler->queues.plan, queue_name, err);
    if (!spec)
        return -1;
    struct queue *queue = queues_get(&scheduler->queues, spec);
    if (queue == app->user->queue)
        return 0;
    if (scheduler->is_resized)
        sizing_of_all(scheduler);
    if (check_count(queue, app, err) < 0 || check_size(queue, largest_container(app), err) < 0 ||
        check_room_to_move(app, queue, err) < 0)
        return -1;

    AUTO_FREE char *user = xstrdup(app->user->name);
    asks_count_pending(app, -1);
    if (app->master)
        admission_leave(app);
    queue_leave(app);
    queue_enter(queue, user, app);
    if (app->master)
        admission_enter(app);
    asks_count_pending(app, +1);
    account_refresh(&app->account);
    scheduler->review.is_unsettled = true;
    return 0;
}

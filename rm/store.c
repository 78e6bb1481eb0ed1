#include "rm/store.h"

#include "base/files.h"
#include "base/hash_table.h"
#include "base/log.h"
#include "loop/workers.h"
#include "rm/database.h"

enum {
    EMPTY_LOG_DELAY_MS = 1000,
};

struct store {
    struct database *database;
    struct workers *thread;
    struct timer *empty_log;
    struct database_write *waiting;    /* for the next commit */
    struct database_write *committing; /* the thread's, with `result` and `err` */
    int result;
    struct error err;
};

struct write {
    struct database_write row;
    store_done_fn *done;
    void *arg;
};

static void empty_log(void *arg)
{
    struct error err;
    if (database_empty_log(arg, &err) < 0)
        log_warn("%s", err.text);
}

static void start_emptying_log(void *arg)
{
    const struct store *store = arg;
    workers_run(store->thread, empty_log, NULL, store->database);
}

struct store *store_open(struct event_base *loop, const char *state_dir, int64_t max_history,
                         json_t *unfinished, int64_t *last_cluster_id, struct error *err)
{
    AUTO_FREE char *path = path_join(state_dir, "state.db");
    AUTO(database) *database = database_open(path, max_history, err);
    if (!database || database_recover(database, unfinished, last_cluster_id, err) < 0)
        return NULL;
    struct store *store = xcalloc(1, sizeof *store);
    store->database = TAKE(database);
    store->thread = workers_new(loop, 1);
    store->empty_log = timer_new(loop, start_emptying_log, store);
    return store;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    workers_free(store->thread);
    timer_free(store->empty_log);
    database_close(store->database);
    free(store);
}

static void commit(void *arg)
{
    struct store *store = arg;
    store->result = database_commit(store->database, store->committing, &store->err);
}

static void start_commit(struct store *store);

static void committed(void *arg)
{
    struct store *store = arg;
    struct database_write *row, *next;
    DL_FOREACH_SAFE (store->committing, row, next) {
        struct write *write = CONTAINER_OF(row, struct write, row);
        write->done(write->arg, store->result < 0 ? &store->err : NULL);
        if (row->detail) /* its submission, with the user's environment, should be gone */
            timer_start_within(store->empty_log, EMPTY_LOG_DELAY_MS);
        free(row->id);
        free(row->record);
        free(row->detail);
        free(write);
    }
    store->committing = NULL;
    start_commit(store);
}

static void start_commit(struct store *store)
{
    if (store->committing || !store->waiting)
        return;
    store->committing = TAKE(store->waiting);
    workers_run(store->thread, commit, committed, store);
}

void store_finish(struct store *store, const char *id, const json_t *summary, const json_t *detail,
                  store_done_fn *done, void *arg)
{
    struct write *write = xmalloc(sizeof *write);
    *write = (struct write){
        {xstrdup(id), json_compact(summary), detail ? json_compact(detail) : NULL}, done, arg};
    DL_APPEND(store->waiting, &write->row);
    start_commit(store);
}

void store_save(struct store *store, const char *id, const json_t *record, store_done_fn *done,
                void *arg)
{
    store_finish(store, id, record, NULL, done, arg);
}

struct search {
    struct database *database;
    char *id;
    store_read_fn *done;
    void *arg;
    json_t *found;
    struct error err;
};

static void search(void *arg)
{
    struct search *job = arg;
    job->found = database_find(job->database, job->id, &job->err);
}

static void searched(void *arg)
{
    AUTO_FREE struct search *job = arg;
    job->done(job->arg, job->found, &job->err);
    json_decref(job->found);
    free(job->id);
}

void store_find(struct store *store, const char *id, store_read_fn *done, void *arg)
{
    struct search *job = xmalloc(sizeof *job);
    *job = (struct search){store->database, xstrdup(id), done, arg};
    workers_run(store->thread, search, searched, job);
}

struct scan {
    const struct store *store;
    store_visit_fn *visit;
    store_done_fn *done;
    void *arg;
    int64_t position;
    int result;
    struct error err;
};

static void scan_page(void *arg)
{
    struct scan *job = arg;
    job->result =
        database_scan(job->store->database, &job->position, job->visit, job->arg, &job->err);
}

/* Page by page, so that commits get their turn in between. */
static void page_scanned(void *arg)
{
    struct scan *job = arg;
    if (job->result == 0 && job->position > 0) {
        workers_run(job->store->thread, scan_page, page_scanned, job);
        return;
    }
    job->done(job->arg, job->result < 0 ? &job->err : NULL);
    free(job);
}

void store_scan(struct store *store, store_visit_fn *visit, store_done_fn *done, void *arg)
{
    struct scan *job = xmalloc(sizeof *job);
    *job = (struct scan){store, visit, done, arg, INT64_MAX};
    workers_run(store->thread, scan_page, page_scanned, job);
}

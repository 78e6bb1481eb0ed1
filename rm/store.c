#include "rm/store.h"

#include "base/files.h"
#include "base/hash_table.h"
#include "loop/workers.h"
#include "rm/database.h"

struct store {
    struct database *database;
    struct workers *thread;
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
    return store;
}

void store_close(struct store *store)
{
    if (!store)
        return;
    workers_free(store->thread);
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
    struct database *database;
    store_visit_fn *visit;
    store_done_fn *done;
    void *arg;
    int result;
    struct error err;
};

static void scan(void *arg)
{
    struct scan *job = arg;
    job->result = database_scan(job->database, job->visit, job->arg, &job->err);
}

static void scanned(void *arg)
{
    AUTO_FREE struct scan *job = arg;
    job->done(job->arg, job->result < 0 ? &job->err : NULL);
}

void store_scan(struct store *store, store_visit_fn *visit, store_done_fn *done, void *arg)
{
    struct scan *job = xmalloc(sizeof *job);
    *job = (struct scan){store->database, visit, done, arg};
    workers_run(store->thread, scan, scanned, job);
}

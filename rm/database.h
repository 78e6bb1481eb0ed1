/* database.h: the store's schema and SQL. Every call blocks; one thread at a time may make them. */
#pragma once

#include "rm/store.h"

struct database;

/* Makes it if it is missing, and refuses one from a newer release. NULL on failure. */
struct database *database_open(const char *path, int64_t max_history, struct error *err);
void database_close(struct database *database);
DEFINE_AUTO(database, database_close)

/* Records that are damaged are logged and left out. */
int database_recover(struct database *database, json_t *unfinished, int64_t *last_cluster_id,
                     struct error *err);

struct database_write {
    char *id;
    char *record; /* or, with `detail`, the summary of one that has finished */
    char *detail;
    struct database_write *prev, *next;
};

/* One synced transaction. */
int database_commit(struct database *database, const struct database_write *writes,
                    struct error *err);

/* NULL on failure. */
json_t *database_find(struct database *database, const char *id, struct error *err);
/* Visits one page of history, from below `position`, which it lowers: to 0 at the end. */
int database_scan(struct database *database, int64_t *position, store_visit_fn *visit, void *arg,
                  struct error *err);

/* Deleted records stay in the write-ahead log until this. */
int database_empty_log(struct database *database, struct error *err);

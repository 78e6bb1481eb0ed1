/* store.h: the applications on disk, in SQLite. One thread does the work, in the order asked.
 * Writes that arrive while it is busy share the next commit. Callbacks come from the loop. */
#pragma once

#include "base/json.h"
#include "loop/loop.h"

struct store;

/* Blocks. Appends the record of each unfinished application to `unfinished`, and gives the
 * highest cluster id in any stored id. NULL on failure. */
struct store *store_open(struct event_base *loop, const char *state_dir, int64_t max_history,
                         json_t *unfinished, int64_t *last_cluster_id, struct error *err);
/* Finishes what was asked for, callbacks included. Accepts NULL. */
void store_close(struct store *store);

/* `err` is NULL on success, and a write is then synced. */
typedef void store_done_fn(void *arg, const struct error *err);

/* These two borrow their JSON only until they return. */
void store_save(struct store *store, const char *id, const json_t *record, store_done_fn *done,
                void *arg);
/* Moves an application into history. Listings read `summary`, and leave `detail` on the disk. */
void store_finish(struct store *store, const char *id, const json_t *summary, const json_t *detail,
                  store_done_fn *done, void *arg);

/* `found` is NULL on failure, and lives until this returns. */
typedef void store_read_fn(void *arg, json_t *found, const struct error *err);

/* A finished application's summary and detail, as one object. */
void store_find(struct store *store, const char *id, store_read_fn *done, void *arg);

/* Runs on the store's thread. Returns false when it wants no more. */
typedef bool store_visit_fn(void *arg, const json_t *summary);

/* Visits finished applications, the latest first, and then calls `done`. */
void store_scan(struct store *store, store_visit_fn *visit, store_done_fn *done, void *arg);

#include "rm/database.h"

#include <sqlite3.h>

#include "base/log.h"
#include "protocol/ids.h"

enum {
    SCHEMA_VERSION = 1,
    PAGE_ROWS = 100,
};

static const char schema[] =
    "BEGIN;"
    "CREATE TABLE unfinished (id TEXT PRIMARY KEY, record TEXT NOT NULL);"
    "CREATE TABLE history (position INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE,"
    "                      summary TEXT NOT NULL, detail TEXT NOT NULL);"
    "PRAGMA user_version = 1;"
    "COMMIT;";

struct database {
    sqlite3 *handle;
    int64_t max_history;
};

DEFINE_AUTO(sqlite3_stmt, sqlite3_finalize)

static int failure(const struct database *database, struct error *err)
{
    return error_set(err, ERR_FAILED, "the state store %s: %s",
                     sqlite3_db_filename(database->handle, "main"),
                     sqlite3_errmsg(database->handle));
}

static int execute(struct database *database, const char *sql, struct error *err)
{
    return sqlite3_exec(database->handle, sql, NULL, NULL, NULL) == SQLITE_OK
               ? 0
               : failure(database, err);
}

/* Returns false when it wants no more rows. */
typedef bool row_fn(void *arg, sqlite3_stmt *row);

/* Runs one statement. `texts` fill its parameters; `on_row` may be NULL if it gives no rows. */
static int query(struct database *database, const char *sql, const char *const *texts,
                 row_fn *on_row, void *arg, struct error *err)
{
    AUTO(sqlite3_stmt) *statement = NULL;
    if (sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL) != SQLITE_OK)
        return failure(database, err);
    for (int i = 0; texts && i < sqlite3_bind_parameter_count(statement); i++)
        sqlite3_bind_text(statement, i + 1, texts[i], -1, SQLITE_STATIC);

    int result = sqlite3_step(statement);
    while (result == SQLITE_ROW && on_row && on_row(arg, statement))
        result = sqlite3_step(statement);
    return result == SQLITE_ROW || result == SQLITE_DONE ? 0 : failure(database, err);
}

static const char *text_at(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

/* Of a row that starts with the id. NULL if the text is damaged. */
static json_t *object_at(sqlite3_stmt *row, int column)
{
    json_auto_t *object = json_loads(text_at(row, column), 0, NULL);
    if (json_is_object(object))
        return json_incref(object);
    log_error("the stored record of %s is damaged", text_at(row, 0));
    return NULL;
}

static bool read_number(void *arg, sqlite3_stmt *row)
{
    *(int64_t *)arg = sqlite3_column_int64(row, 0);
    return false;
}

static int prepare_file(struct database *database, const char *path, struct error *err)
{
    int64_t version = 0;
    if (sqlite3_open(path, &database->handle) != SQLITE_OK)
        return error_set(err, ERR_FAILED, "cannot open the state store %s: %s", path,
                         sqlite3_errmsg(database->handle));
    /* With an exclusive lock, WAL needs no shared memory. */
    if (execute(database, "PRAGMA locking_mode = EXCLUSIVE", err) < 0 ||
        query(database, "PRAGMA user_version", NULL, read_number, &version, err) < 0)
        return -1;
    if (version > SCHEMA_VERSION)
        return error_set(err, ERR_INVALID,
                         "%s is from a newer release of Bobbin (schema %lld, and this one reads "
                         "up to %d); run that release, or move the file away",
                         path, (long long)version, SCHEMA_VERSION);
    /* Records hold users' environments, so those of finished applications are overwritten. */
    if (execute(database,
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON",
                err) < 0)
        return -1;
    return version == 0 ? execute(database, schema, err) : 0;
}

struct database *database_open(const char *path, int64_t max_history, struct error *err)
{
    AUTO(database) *database = xcalloc(1, sizeof *database);
    database->max_history = max_history;
    return prepare_file(database, path, err) < 0 ? NULL : TAKE(database);
}

void database_close(struct database *database)
{
    sqlite3_close(database->handle);
    free(database);
}

static bool append_record(void *arg, sqlite3_stmt *row)
{
    json_array_append_new(arg, object_at(row, 1));
    return true;
}

static bool raise_cluster_id(void *arg, sqlite3_stmt *row)
{
    int64_t *last = arg;
    struct app_id id;
    if (app_id_parse(text_at(row, 0), &id, &(struct error){0}) == 0 && id.cluster > *last)
        *last = id.cluster;
    return true;
}

int database_recover(struct database *database, json_t *unfinished, int64_t *last_cluster_id,
                     struct error *err)
{
    *last_cluster_id = 0;
    if (query(database, "SELECT id, record FROM unfinished ORDER BY rowid", NULL, append_record,
              unfinished, err) < 0)
        return -1;
    return query(database, "SELECT max(id) FROM unfinished UNION ALL SELECT max(id) FROM history",
                 NULL, raise_cluster_id, last_cluster_id, err);
}

static int apply(struct database *database, const struct database_write *write, struct error *err)
{
    const char *values[] = {write->id, write->record, write->detail};
    if (!write->detail)
        return query(database,
                     "INSERT INTO unfinished VALUES (?1, ?2) ON CONFLICT DO UPDATE SET record = ?2",
                     values, NULL, NULL, err);

    AUTO_FREE char *prune =
        xformat("DELETE FROM history WHERE position <= last_insert_rowid() - %lld",
                (long long)database->max_history);
    if (query(database, "DELETE FROM unfinished WHERE id = ?", values, NULL, NULL, err) < 0 ||
        query(database, "REPLACE INTO history VALUES (NULL, ?, ?, ?)", values, NULL, NULL, err) < 0)
        return -1;
    return execute(database, prune, err);
}

int database_commit(struct database *database, const struct database_write *writes,
                    struct error *err)
{
    int result = execute(database, "BEGIN", err);
    for (; writes && result == 0; writes = writes->next)
        result = apply(database, writes, err);
    if (result == 0 && execute(database, "COMMIT", err) == 0)
        return 0;
    execute(database, "ROLLBACK", &(struct error){0});
    return -1;
}

static bool read_whole(void *arg, sqlite3_stmt *row)
{
    json_t **found = arg;
    *found = object_at(row, 1);
    json_object_update_new(*found, object_at(row, 2));
    return false;
}

json_t *database_find(struct database *database, const char *id, struct error *err)
{
    json_t *found = NULL;
    if (query(database, "SELECT id, summary, detail FROM history WHERE id = ?", &id, read_whole,
              &found, err) == 0 &&
        !found)
        error_format(err, ERR_NOT_FOUND, "this cluster has no %s; see `mr application list --all`",
                     id);
    return found;
}

struct scan {
    store_visit_fn *visit;
    void *arg;
    int64_t last_position; /* 0 if there is no more to visit */
};

static bool visit_summary(void *arg, sqlite3_stmt *row)
{
    struct scan *scan = arg;
    json_auto_t *summary = object_at(row, 1);
    bool wants_more = !summary || scan->visit(scan->arg, summary);
    scan->last_position = wants_more ? sqlite3_column_int64(row, 2) : 0;
    return wants_more;
}

int database_scan(struct database *database, int64_t *position, store_visit_fn *visit, void *arg,
                  struct error *err)
{
    struct scan scan = {visit, arg};
    AUTO_FREE char *sql = xformat("SELECT id, summary, position FROM history WHERE position < %lld "
                                  "ORDER BY position DESC LIMIT %d",
                                  (long long)*position, PAGE_ROWS);
    int result = query(database, sql, NULL, visit_summary, &scan, err);
    *position = scan.last_position;
    return result;
}

int database_empty_log(struct database *database, struct error *err)
{
    return execute(database, "PRAGMA wal_checkpoint(TRUNCATE)", err);
}

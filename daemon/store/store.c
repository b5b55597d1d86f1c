#include "daemon/store/store.h"

#include "common/clock.h"
#include "common/options/job_key.h"
#include "common/text.h"
#include "common/wire.h"
#include "daemon/log.h"
#include "daemon/store/schema.h"
#include "daemon/store/sql.h"
#include "slurm/hostlist.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#define STATEMENTS_KEPT 32
#define STEPS_BETWEEN_CLOCK_READS 2000

struct store {
    char path[PATH_MAX];
    sqlite3 *database;
    sqlite3_stmt *statements[STATEMENTS_KEPT];
    size_t oldest_statement;
    int64_t deadline_ms;
    const char *temporary_script;
    bool has_failed;
    bool is_spoilt; /* a write of the open transaction has failed */
    bool is_corrupt;
    struct error failure;
};

static void note_failure(struct store *store, bool spoils)
{
    int code = sqlite3_errcode(store->database);
    int cause =
        code == SQLITE_IOERR || code == SQLITE_CANTOPEN ? sqlite3_system_errno(store->database) : 0;
    store->is_corrupt |= code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    store->is_spoilt |= spoils;
    if (!store->has_failed && code == SQLITE_INTERRUPT)
        error_set(&store->failure, "the search takes too long; narrow it with --since or --user");
    else if (!store->has_failed)
        error_set(&store->failure, "%s: %s%s%s", store->path, sqlite3_errmsg(store->database),
                  cause ? ": " : "", cause ? strerror(cause) : "");
    store->has_failed = true;
}

bool store_succeeded(struct store *store, struct error *error)
{
    bool has_failed = store->has_failed;
    store->has_failed = false;
    return !has_failed || FAIL(error, "%s", store->failure.text);
}

sqlite3_stmt *sql_read(struct store *store, const char *sql)
{
    for (size_t i = 0; i < STATEMENTS_KEPT; i++)
        if (store->statements[i] && strcmp(sqlite3_sql(store->statements[i]), sql) == 0)
            return store->statements[i];
    sqlite3_stmt **slot;
    do
        slot = &store->statements[store->oldest_statement++ % STATEMENTS_KEPT];
    while (sqlite3_stmt_busy(*slot));
    sqlite3_finalize(*slot);
    *slot = NULL;
    if (sqlite3_prepare_v2(store->database, sql, -1, slot, NULL) != SQLITE_OK)
        note_failure(store, false);
    return *slot;
}

static bool is_in_transaction(const struct store *store)
{
    return store->database && !sqlite3_get_autocommit(store->database);
}

static void execute(struct store *store, const char *sql)
{
    AUTO_STATEMENT sqlite3_stmt *statement = sql_read(store, sql);
    sql_run(store, statement);
}

sqlite3_stmt *sql_write(struct store *store, const char *sql)
{
    if (!store->is_spoilt && !is_in_transaction(store))
        execute(store, "BEGIN IMMEDIATE");
    store->has_failed |= store->is_spoilt;
    return store->is_spoilt ? NULL : sql_read(store, sql);
}

void sql_release(sqlite3_stmt **statement)
{
    if (!*statement)
        return;
    sqlite3_reset(*statement);
    sqlite3_clear_bindings(*statement);
}

void sql_bind_number(sqlite3_stmt *statement, const char *name, int64_t value)
{
    int index = sqlite3_bind_parameter_index(statement, name);
    if (index && value != UNSET)
        sqlite3_bind_int64(statement, index, value);
}

void sql_bind_text(sqlite3_stmt *statement, const char *name, const char *value)
{
    int index = sqlite3_bind_parameter_index(statement, name);
    if (index)
        sqlite3_bind_text(statement, index, value, -1, SQLITE_STATIC);
}

bool sql_next_row(struct store *store, sqlite3_stmt *statement)
{
    int status = statement ? sqlite3_step(statement) : SQLITE_DONE;
    /* After any failure but our own time limit, SQLite may have rolled back by itself. */
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        note_failure(store, status != SQLITE_INTERRUPT);
    return status == SQLITE_ROW;
}

int64_t sql_run(struct store *store, sqlite3_stmt *statement)
{
    if (statement && sqlite3_step(statement) == SQLITE_DONE)
        return sqlite3_changes(store->database);
    note_failure(store, true);
    return 0;
}

static int is_overdue(void *context)
{
    const struct store *store = context;
    return store->deadline_ms && steady_ms() > store->deadline_ms;
}

void sql_limit_time(struct store *store, int64_t limit_ms)
{
    store->deadline_ms = limit_ms ? steady_ms() + limit_ms : 0;
}

const char *sql_text(sqlite3_stmt *statement, int column)
{
    const unsigned char *text = sqlite3_column_text(statement, column);
    return text ? (const char *)text : "";
}

json_t *sql_json(sqlite3_stmt *statement, int column)
{
    return json_loads(sql_text(statement, column), 0, NULL);
}

void sql_bind_key(sqlite3_stmt *statement, const struct job_identity *job)
{
    sql_bind_text(statement, ":cluster", job->cluster);
    sql_bind_number(statement, ":job_id", job->job_id);
    sql_bind_number(statement, ":start_ms", job->start_ms);
    sql_bind_text(statement, ":node", job->node);
}

json_t *sql_page_of_reports(struct store *store, sqlite3_stmt *rows, struct error *error)
{
    json_auto_t *page = json_array();
    for (size_t bytes = 0; bytes < WIRE_PAGE_BYTES && sql_next_row(store, rows);) {
        bytes += strlen(sql_text(rows, 1));
        json_array_append_new(page, json_pack("{s:I, s:o?}", "id", sqlite3_column_int64(rows, 0),
                                              "report", sql_json(rows, 1)));
    }
    return store_succeeded(store, error) ? json_incref(page) : NULL;
}

void sql_keep_in_memory(struct store *store, const char *script)
{
    store->temporary_script = script;
    if (script)
        sqlite3_exec(store->database, script, NULL, NULL, NULL);
}

static void has_host(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    const char *list = (const char *)sqlite3_value_text(arguments[0]);
    const char *host = (const char *)sqlite3_value_text(arguments[1]);
    sqlite3_result_int(call, list && host && position_in_hostlist(host, list) >= 0);
}

static void key_matches(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    const char *pattern = (const char *)sqlite3_value_text(arguments[0]);
    const char *key = (const char *)sqlite3_value_text(arguments[1]);
    sqlite3_result_int(call, pattern && key && job_key_matches(pattern, key));
}

static void close_database(struct store *store)
{
    for (size_t i = 0; i < STATEMENTS_KEPT; i++) {
        sqlite3_finalize(store->statements[i]);
        store->statements[i] = NULL;
    }
    sqlite3_close(store->database);
    store->database = NULL;
}

static bool open_database(struct store *store, struct error *error)
{
    store->is_corrupt = store->is_spoilt = store->has_failed = false;
    if (sqlite3_open(store->path, &store->database) != SQLITE_OK ||
        sqlite3_busy_timeout(store->database, 250) != SQLITE_OK ||
        sqlite3_exec(
            store->database,
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA temp_store = MEMORY;"
            "CREATE TEMP TABLE awaiting (id INTEGER PRIMARY KEY)",
            NULL, NULL, NULL) != SQLITE_OK) {
        note_failure(store, false);
        return store_succeeded(store, error);
    }
    sqlite3_progress_handler(store->database, STEPS_BETWEEN_CLOCK_READS, is_overdue, store);
    sqlite3_create_function(store->database, "has_host", 2, SQLITE_UTF8, NULL, has_host, NULL,
                            NULL);
    sqlite3_create_function(store->database, "key_matches", 2, SQLITE_UTF8, NULL, key_matches, NULL,
                            NULL);
    if (!schema_migrate(store->database, schema_steps, error))
        return FAIL(error, "%s: %s", store->path, error->text);
    sql_keep_in_memory(store, store->temporary_script);
    return true;
}

static bool set_aside_and_reopen(struct store *store, struct error *error)
{
    static const char *const suffixes[] = {"-wal", "-shm", ""};
    char kept[PATH_MAX] = "";
    TEXT_APPEND(kept, "%s.corrupt-%" PRId64, store->path, wall_ms());
    /* Closing must not fold the log into the damaged file, and then delete it. */
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    close_database(store);
    for (size_t i = 0; i < ARRAY_LENGTH(suffixes); i++) {
        char from[PATH_MAX + 8];
        char to[PATH_MAX + 8];
        snprintf(from, sizeof from, "%s%s", store->path, suffixes[i]);
        snprintf(to, sizeof to, "%s%s", kept, suffixes[i]);
        if (rename(from, to) < 0 && access(from, F_OK) == 0)
            return FAIL(error, "%s is corrupt, and cannot be set aside", from);
    }
    log_line(LOG_ERR, "%s. It is set aside as %s, and a new history begins", store->failure.text,
             kept);
    return open_database(store, error);
}

struct store *store_open(const char *path, struct error *error)
{
    struct store *store = calloc(1, sizeof *store);
    if (!store) {
        error_set(error, "%m");
        return NULL;
    }
    TEXT_COPY(store->path, path);
    if (open_database(store, error) || (store->is_corrupt && set_aside_and_reopen(store, error)))
        return store;
    error_set(error, "cannot open %s", error->text);
    store_close(store);
    return NULL;
}

void store_renew(struct store *store)
{
    struct error error;
    if (store->is_corrupt && !set_aside_and_reopen(store, &error))
        log_line(LOG_ERR, "%s", error.text);
}

void store_close(struct store *store)
{
    if (store)
        close_database(store);
    free(store);
}

void store_enlarge_cache(struct store *store)
{
    sqlite3_exec(store->database, "PRAGMA cache_size = -32768; PRAGMA wal_autocheckpoint = 16384",
                 NULL, NULL, NULL);
}

bool store_commit(struct store *store, struct error *error)
{
    if (!store->is_spoilt && is_in_transaction(store))
        execute(store, "COMMIT");
    store->has_failed |= store->is_spoilt;
    if (store->is_spoilt)
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    store->is_spoilt = false;
    return store_succeeded(store, error);
}

static int64_t delete_before(struct store *store, const char *sql, int64_t before_ms, int64_t most)
{
    AUTO_STATEMENT sqlite3_stmt *statement = sql_write(store, sql);
    sql_bind_number(statement, ":before_ms", max64(0, before_ms));
    sql_bind_number(statement, ":most", most);
    return sql_run(store, statement);
}

int64_t store_expire(struct store *store, int64_t before_ms, int64_t most, struct error *error)
{
    int64_t attempts =
        delete_before(store,
                      "DELETE FROM attempts WHERE id IN "
                      "(SELECT id FROM attempts WHERE end_ms < :before_ms LIMIT :most)",
                      before_ms, most);
    /* Only its start is known, and a job may run for longer than history is kept. */
    int64_t fragments =
        delete_before(store,
                      "DELETE FROM fragments WHERE id IN "
                      "(SELECT id FROM fragments WHERE start_ms < :before_ms LIMIT :most)",
                      before_ms - 60 * DAY_MS, most);
    return store_succeeded(store, error) ? max64(attempts, fragments) : -1;
}

#include "daemon/store/outbox.h"

#include "daemon/store/sql.h"

#include <string.h>

static bool change(struct store *store, const char *sql, int64_t id, const char *text,
                   struct error *error)
{
    AUTO_STATEMENT sqlite3_stmt *statement = sql_write(store, sql);
    sql_bind_number(statement, ":id", id);
    sql_bind_text(statement, ":report", text);
    sql_run(store, statement);
    return store_succeeded(store, error);
}

bool outbox_add(struct store *store, const char *text, struct error *error)
{
    return change(store, "INSERT INTO outbox (report) VALUES (:report)", UNSET, text, error);
}

bool outbox_begin(struct store *store, struct error *error)
{
    return change(
        store,
        "INSERT INTO outbox (report) SELECT report FROM"
        " (SELECT report FROM fragments UNION ALL SELECT report FROM attempts) "
        "WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'outbox' AND seq > 0)",
        UNSET, NULL, error);
}

bool outbox_peek(struct store *store, size_t bytes, json_t *reports, json_t *ids,
                 struct error *error)
{
    AUTO_STATEMENT sqlite3_stmt *rows =
        sql_read(store, "SELECT id, report FROM outbox WHERE is_refused = 0 ORDER BY id");
    for (size_t used = 0; sql_next_row(store, rows);) {
        used += strlen(sql_text(rows, 1)) + 1;
        if (used > bytes && json_array_size(ids) > 0)
            break;
        json_t *report = sql_json(rows, 1);
        json_array_append_new(reports, report ? report : json_null());
        json_array_append_new(ids, json_integer(sqlite3_column_int64(rows, 0)));
    }
    return store_succeeded(store, error);
}

bool outbox_settle(struct store *store, int64_t id, bool is_stored, struct error *error)
{
    return change(store,
                  is_stored ? "DELETE FROM outbox WHERE id = :id"
                            : "UPDATE outbox SET is_refused = 1 WHERE id = :id",
                  id, NULL, error);
}

bool outbox_forgive(struct store *store, struct error *error)
{
    return change(store, "UPDATE outbox SET is_refused = 0 WHERE is_refused = 1", UNSET, NULL,
                  error);
}

int64_t outbox_count(struct store *store)
{
    struct error unheard;
    AUTO_STATEMENT sqlite3_stmt *row = sql_read(store, "SELECT count(*) FROM outbox");
    int64_t count = sql_next_row(store, row) ? sqlite3_column_int64(row, 0) : 0;
    return store_succeeded(store, &unheard) ? count : UNSET;
}

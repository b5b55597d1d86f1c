#include "daemon/store/awaiting.h"

#include "daemon/store/schema.h"
#include "daemon/store/sql.h"

#define BEGIN_LISTING                                                                             \
    "CREATE TEMP TRIGGER IF NOT EXISTS awaits AFTER INSERT ON main.attempts BEGIN"                \
    " DELETE FROM awaiting WHERE id = new.id;"                                                    \
    " INSERT INTO awaiting SELECT id FROM attempts WHERE id = new.id AND " SCHEMA_AWAITS "; END;" \
    "REPLACE INTO awaiting SELECT id FROM attempts WHERE " SCHEMA_AWAITS

void awaiting_begin(struct store *store, bool forwards)
{
    sql_keep_in_memory(store, forwards ? BEGIN_LISTING " AND report IN (SELECT report FROM outbox)"
                                       : BEGIN_LISTING);
}

void awaiting_forget(struct store *store, const struct job_identity *job)
{
    AUTO_STATEMENT sqlite3_stmt *statement = sql_write(
        store, "DELETE FROM awaiting WHERE id = (SELECT id FROM attempts WHERE " SQL_HAS_KEY ")");
    sql_bind_key(statement, job);
    sql_run(store, statement);
}

int64_t awaiting_find(struct store *store, const struct query *query, int64_t last_id)
{
    AUTO_STATEMENT sqlite3_stmt *row = sql_read(
        store,
        "SELECT id FROM awaiting CROSS JOIN attempts USING (id) WHERE awaiting.id <= :last"
        " AND uid = coalesce(:uid, uid) AND job_id = coalesce(:job_id, job_id)"
        " AND family_id = coalesce(:family_id, family_id) ORDER BY awaiting.id DESC LIMIT 1");
    sql_bind_number(row, ":last", last_id);
    sql_bind_number(row, ":uid", query->uid);
    sql_bind_number(row, ":job_id", query->job_id);
    sql_bind_number(row, ":family_id", query->family_id);
    return sql_next_row(store, row) ? sqlite3_column_int64(row, 0) : UNSET;
}

json_t *awaiting_page(struct store *store, int64_t after_id, struct error *error)
{
    AUTO_STATEMENT sqlite3_stmt *rows =
        sql_read(store, "SELECT id, report FROM awaiting CROSS JOIN attempts USING (id)"
                        " WHERE awaiting.id > :after ORDER BY awaiting.id");
    sql_bind_number(rows, ":after", max64(0, after_id));
    return sql_page_of_reports(store, rows, error);
}

#include "daemon/store/node_table.h"

#include "daemon/store/sql.h"

#define BATCH 2000

/* Most attempts are first ones that succeeded, and the columns say all that counts of those. */
#define HAS_GPU_FAULT "instr(report, '\"gpu.fault\":')"
#define SELECT_SIGHTINGS                                                                          \
    "SELECT id, uid, job_id, name, start_ms, end_ms, coalesce(several_nodes, node),"              \
    " CASE WHEN reason != 'OK' OR " HAS_GPU_FAULT " OR EXISTS (SELECT 1 FROM attempts AS earlier" \
    "  WHERE earlier.job_id = attempts.job_id AND earlier.start_ms < attempts.start_ms)"          \
    " THEN report END, verdict FROM attempts "

enum column {
    ID,
    UID,
    JOB_ID,
    NAME,
    START_MS,
    END_MS,
    NODES,
    REPORT,
    VERDICT
};

static void read_row(sqlite3_stmt *row, sighting_reader read, void *context)
{
    struct sighting sighting = {SYMPTOM_NONE,
                                sqlite3_column_int64(row, UID),
                                sqlite3_column_int64(row, JOB_ID),
                                .name_hash = sighting_hash(0, sql_text(row, NAME)),
                                .start_ms = sqlite3_column_int64(row, START_MS),
                                .end_ms = sqlite3_column_int64(row, END_MS)};
    if (sqlite3_column_type(row, REPORT) != SQLITE_NULL) {
        struct report report;
        struct verdict verdict;
        struct error checked_when_stored;
        json_auto_t *report_object = sql_json(row, REPORT);
        json_auto_t *verdict_object = sql_json(row, VERDICT);
        verdict_from_json(verdict_object, &verdict);
        if (!report_from_json(report_object, &report, &checked_when_stored) ||
            !sighting_of(&report, &verdict, &sighting))
            return;
    }
    read(&sighting, sighting.node[0] ? sighting.node : sql_text(row, NODES), context);
}

int64_t node_table_first_id(struct store *store, int64_t most, int64_t since_ms)
{
    AUTO_STATEMENT sqlite3_stmt *row = sql_read(
        store, "SELECT coalesce(min(id) - 1, (SELECT max(id) FROM attempts)) FROM (SELECT id FROM"
               " attempts WHERE end_ms >= :since_ms ORDER BY end_ms DESC LIMIT :most)");
    sql_bind_number(row, ":since_ms", max64(0, since_ms));
    sql_bind_number(row, ":most", most);
    return sql_next_row(store, row) ? sqlite3_column_int64(row, 0) : 0;
}

bool node_table_read_on(struct store *store, int64_t *id, sighting_reader read, void *context)
{
    AUTO_STATEMENT sqlite3_stmt *rows =
        sql_read(store, SELECT_SIGHTINGS "WHERE id > :id ORDER BY id LIMIT :most");
    sql_bind_number(rows, ":id", *id);
    sql_bind_number(rows, ":most", BATCH);
    int count = 0;
    for (; sql_next_row(store, rows); count++) {
        *id = sqlite3_column_int64(rows, ID);
        read_row(rows, read, context);
    }
    return count == BATCH;
}

void node_table_read_faults(struct store *store, int64_t job_id, int64_t last_id,
                            sighting_reader read, void *context)
{
    AUTO_STATEMENT sqlite3_stmt *rows = sql_read(
        store, SELECT_SIGHTINGS "WHERE job_id = :job_id AND +id <= :id AND " HAS_GPU_FAULT);
    sql_bind_number(rows, ":job_id", job_id);
    sql_bind_number(rows, ":id", last_id);
    while (sql_next_row(store, rows))
        read_row(rows, read, context);
}

void node_table_read_returns(struct store *store,
                             void (*read)(const char *node, int64_t returned_ms))
{
    AUTO_STATEMENT sqlite3_stmt *rows =
        sql_read(store, "SELECT node, returned_ms FROM node_states");
    while (sql_next_row(store, rows))
        read(sql_text(rows, 0), sqlite3_column_int64(rows, 1));
}

json_t *node_table_out_of_service(struct store *store)
{
    json_t *names = json_object();
    AUTO_STATEMENT sqlite3_stmt *rows =
        sql_read(store, "SELECT node FROM node_states WHERE is_out_of_service");
    while (sql_next_row(store, rows))
        json_object_set_new(names, sql_text(rows, 0), json_true());
    return names;
}

void node_table_take_out(struct store *store, const char *node)
{
    AUTO_STATEMENT sqlite3_stmt *statement =
        sql_write(store, "INSERT INTO node_states VALUES (:node, 1, 0)"
                         " ON CONFLICT (node) DO UPDATE SET is_out_of_service = 1");
    sql_bind_text(statement, ":node", node);
    sql_run(store, statement);
}

void node_table_return(struct store *store, const char *node, int64_t now_ms)
{
    AUTO_STATEMENT sqlite3_stmt *statement =
        sql_write(store, "REPLACE INTO node_states VALUES (:node, 0, :now_ms)");
    sql_bind_text(statement, ":node", node);
    sql_bind_number(statement, ":now_ms", now_ms);
    sql_run(store, statement);
}

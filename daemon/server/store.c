#include "daemon/server/store.h"

#include "common/text.h"
#include "daemon/server/schema.h"

#define AUTO_STATEMENT __attribute__((cleanup(finalize)))

struct store {
    sqlite3 *database;
};

static void finalize(sqlite3_stmt **statement)
{
    sqlite3_finalize(*statement);
}

static bool fail_with_cause(const struct store *store, struct error *error)
{
    return FAIL(error, "%s: %s", sqlite3_db_filename(store->database, "main"),
                sqlite3_errmsg(store->database));
}

static sqlite3_stmt *prepare(const struct store *store, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL);
    return statement;
}

/* A name that the statement does not use is passed over, and UNSET stays NULL. */
static void bind_number(sqlite3_stmt *statement, const char *name, int64_t value)
{
    int index = sqlite3_bind_parameter_index(statement, name);
    if (index && value != UNSET)
        sqlite3_bind_int64(statement, index, value);
}

static void bind_text(sqlite3_stmt *statement, const char *name, const char *value)
{
    int index = sqlite3_bind_parameter_index(statement, name);
    if (index)
        sqlite3_bind_text(statement, index, value, -1, SQLITE_STATIC);
}

struct store *store_open(const char *path, struct error *error)
{
    struct store *store = calloc(1, sizeof *store);
    if (!store) {
        error_set(error, "%m");
        return NULL;
    }
    bool is_open =
        sqlite3_open(path, &store->database) == SQLITE_OK &&
        sqlite3_busy_timeout(store->database, 250) == SQLITE_OK &&
        sqlite3_exec(store->database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL", NULL,
                     NULL, NULL) == SQLITE_OK;
    if (!is_open)
        error_set(error, "%s", sqlite3_errmsg(store->database));
    else if (schema_migrate(store->database, schema_steps, error))
        return store;
    error_set(error, "cannot open %s: %s", path, error->text);
    store_close(store);
    return NULL;
}

void store_close(struct store *store)
{
    if (store)
        sqlite3_close(store->database);
    free(store);
}

static char *dump_and_release(json_t *object)
{
    char *text = json_dumps(object, JSON_COMPACT);
    json_decref(object);
    return text;
}

bool store_put(struct store *store, const struct report *report, const struct verdict *verdict,
               bool *is_news, struct error *error)
{
    AUTO_FREE char *report_text = dump_and_release(report_to_json(report));
    AUTO_FREE char *verdict_text = dump_and_release(verdict_to_json(verdict));
    AUTO_STATEMENT sqlite3_stmt *statement = prepare(
        store,
        "INSERT INTO attempts (cluster, job_id, start_ms, node, revision, family_id, member,"
        "  uid, name, key, reason, end_ms, report, verdict) "
        "VALUES (:cluster, :job_id, :start_ms, :node, :revision,"
        "  coalesce(:array_job_id, :het_job_id, :job_id), coalesce(:array_task_id, :het_offset),"
        "  :uid, :name, :key, :reason, :end_ms, :report, :verdict) "
        "ON CONFLICT (job_id, start_ms, node, cluster) DO UPDATE SET"
        "  (revision, family_id, member, name, reason, end_ms, report, verdict) ="
        "  (excluded.revision, excluded.family_id, excluded.member, excluded.name,"
        "   excluded.reason, excluded.end_ms, excluded.report, excluded.verdict) "
        "WHERE excluded.revision > revision");
    if (!statement)
        return fail_with_cause(store, error);
    bind_text(statement, ":cluster", report->cluster);
    bind_number(statement, ":job_id", report->job_id);
    bind_number(statement, ":start_ms", report->start_ms);
    bind_text(statement, ":node", report->node);
    bind_number(statement, ":revision", max64(0, report->revision));
    bind_number(statement, ":array_job_id", report->array_job_id);
    bind_number(statement, ":array_task_id", report->array_task_id);
    bind_number(statement, ":het_job_id", report->het_job_id);
    bind_number(statement, ":het_offset", report->het_offset);
    bind_number(statement, ":uid", report->uid);
    bind_text(statement, ":name", report->name);
    bind_text(statement, ":key", report->retry_key);
    bind_text(statement, ":reason", reason_names[verdict->reason]);
    bind_number(statement, ":end_ms", max64(report->start_ms, report->end_ms));
    bind_text(statement, ":report", report_text);
    bind_text(statement, ":verdict", verdict_text);
    if (sqlite3_step(statement) != SQLITE_DONE)
        return fail_with_cause(store, error);
    *is_news = sqlite3_changes(store->database) > 0;
    return true;
}

static sqlite3_stmt *prepare_query(const struct store *store, const struct query *query)
{
    /* A plus keeps SQLite off that column's index: one job has fewer rows than one user. */
    bool names_job = query->job_id != UNSET || query->family_id != UNSET;
    const struct {
        bool applies;
        const char *condition;
    } filters[] = {
        {query->job_id != UNSET, "job_id = :job_id"},
        {query->family_id != UNSET, "family_id = :family_id"},
        {query->member != UNSET, "member = :member"},
        {query->uid != UNSET, names_job ? "+uid = :uid" : "uid = :uid"},
        {query->name[0], "name = :name"},
        {query->key[0], "key = :key AND key != ''"},
        {query->reason[0], "reason = :reason"},
        {query->node[0], "node = :node"},
        {query->since_ms != UNSET, "end_ms >= :since_ms"},
        {query->before_id != UNSET, "(end_ms, id) < (:before_end_ms, :before_id)"},
    };
    char sql[512] = "SELECT id, end_ms, report, verdict FROM attempts WHERE 1";
    for (size_t i = 0; i < ARRAY_LENGTH(filters); i++)
        if (filters[i].applies)
            TEXT_APPEND(sql, " AND %s", filters[i].condition);
    TEXT_APPEND(sql, " ORDER BY end_ms DESC, id DESC LIMIT :limit");
    return prepare(store, sql);
}

static json_t *column_json(sqlite3_stmt *statement, int column)
{
    return json_loads((const char *)sqlite3_column_text(statement, column), 0, NULL);
}

json_t *store_find(struct store *store, const struct query *query, struct error *error)
{
    AUTO_STATEMENT sqlite3_stmt *statement = prepare_query(store, query);
    json_auto_t *rows = json_array();
    int status = SQLITE_ERROR;
    if (statement) {
        bind_number(statement, ":job_id", query->job_id);
        bind_number(statement, ":family_id", query->family_id);
        bind_number(statement, ":member", query->member);
        bind_number(statement, ":uid", query->uid);
        bind_text(statement, ":name", query->name);
        bind_text(statement, ":key", query->key);
        bind_text(statement, ":reason", query->reason);
        bind_text(statement, ":node", query->node);
        bind_number(statement, ":since_ms", query->since_ms);
        bind_number(statement, ":before_end_ms", query->before_end_ms);
        bind_number(statement, ":before_id", query->before_id);
        bind_number(statement, ":limit",
                    query->limit == UNSET ? QUERY_PAGE : min64(query->limit, QUERY_PAGE));
        while ((status = sqlite3_step(statement)) == SQLITE_ROW)
            json_array_append_new(
                rows, json_pack("{s:I, s:I, s:o?, s:o?}", "id", sqlite3_column_int64(statement, 0),
                                "end_ms", sqlite3_column_int64(statement, 1), "report",
                                column_json(statement, 2), "verdict", column_json(statement, 3)));
    }
    return status == SQLITE_DONE || fail_with_cause(store, error) ? json_incref(rows) : NULL;
}

int64_t store_expire(struct store *store, int64_t before_ms, int64_t most, struct error *error)
{
    AUTO_STATEMENT sqlite3_stmt *statement =
        prepare(store, "DELETE FROM attempts WHERE id IN "
                       "(SELECT id FROM attempts WHERE end_ms < :before_ms LIMIT :most)");
    bind_number(statement, ":before_ms", before_ms);
    bind_number(statement, ":most", most);
    if (statement && sqlite3_step(statement) == SQLITE_DONE)
        return sqlite3_changes(store->database);
    fail_with_cause(store, error);
    return -1;
}

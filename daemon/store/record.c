#include "daemon/store/record.h"

#include "common/wire.h"
#include "daemon/store/sql.h"
#include "rules/merge.h"
#include "rules/sizing/suggestion.h"
#include "rules/verdict/diagnose.h"

#include <string.h>

#define HAS_KEY "(job_id, start_ms, node, cluster) = (:job_id, :start_ms, :node, :cluster)"

static void bind_key(sqlite3_stmt *statement, const struct report *report)
{
    sql_bind_text(statement, ":cluster", report->job.cluster);
    sql_bind_number(statement, ":job_id", report->job.job_id);
    sql_bind_number(statement, ":start_ms", report->job.start_ms);
    sql_bind_text(statement, ":node", report->job.node);
    sql_bind_text(statement, ":role", role_names[report->role]);
    sql_bind_number(statement, ":revision", max64(0, report->revision));
}

static bool read_report(const char *text, struct report *report)
{
    struct error checked_when_stored;
    json_auto_t *object = json_loads(text, 0, NULL);
    return report_from_json(object, report, &checked_when_stored);
}

/* Returns whether there were any. */
static bool merge_stored(struct store *store, struct report *report, json_t *heard)
{
    AUTO_STATEMENT sqlite3_stmt *rows = sql_read(
        store, "SELECT report FROM fragments WHERE job_id = :job_id AND role != 'running'");
    bind_key(rows, report);
    bool has_merged = false;
    while (sql_next_row(store, rows)) {
        struct report fragment;
        if (!read_report(sql_text(rows, 0), &fragment) || !merge_belongs(report, &fragment))
            continue;
        merge(report, &fragment);
        has_merged = true;
        if (heard && fragment.usage.checked_ms != UNSET)
            json_object_set_new(heard, fragment.job.node, json_integer(fragment.usage.checked_ms));
    }
    return has_merged;
}

bool record_merge(struct store *store, struct report *report, json_t *heard, struct error *error)
{
    merge_stored(store, report, heard);
    return sql_succeeded(store, error);
}

/* The report's members over the text that it came from. The caller frees the result. */
static char *rewritten(const struct report *report, const char *text)
{
    json_auto_t *object = json_loads(text, 0, NULL);
    report_update_json(report, object);
    return json_dumps(object, JSON_COMPACT);
}

static int64_t core_seconds(const struct report *report)
{
    double amount = (double)max64(0, report->outcome.elapsed_s) *
                    (double)max64(1, report->request.cpus) *
                    (double)max64(1, report->request.node_count);
    return amount < (double)INT32_MAX * 1000 ? (int64_t)amount : (int64_t)INT32_MAX * 1000;
}

static void bind_run(sqlite3_stmt *statement, const struct report *report,
                     const struct verdict *verdict)
{
    struct run run;
    sql_bind_number(statement, ":tells_size", run_from_attempt(EVIDENCE_OF(report), verdict, &run));
    sql_bind_number(statement, ":had_mb", run.memory.had);
    sql_bind_number(statement, ":used_mb", run.memory.used);
    sql_bind_number(statement, ":wanted_mb", run.memory.wanted);
    sql_bind_number(statement, ":memory_cpus", run.memory_cpus);
    sql_bind_number(statement, ":had_s", run.time.had);
    sql_bind_number(statement, ":used_s", run.time.used);
    sql_bind_number(statement, ":wanted_s", run.time.wanted);
}

/* The row of the report's key keeps its id, and so its place among the pages of a search. */
static void write_attempt(struct store *store, const struct report *report, const char *text)
{
    struct verdict verdict;
    diagnose(EVIDENCE_OF(report), &verdict);
    json_auto_t *verdict_object = verdict_to_json(&verdict);
    AUTO_FREE char *verdict_text = json_dumps(verdict_object, JSON_COMPACT);
    AUTO_STATEMENT sqlite3_stmt *statement = sql_write(
        store,
        "REPLACE INTO attempts (id, cluster, job_id, start_ms, node, revision, role,"
        "  family_id, member, uid, name, key, reason, end_ms, blamed_node, several_nodes, core_s,"
        "  tells_size, had_mb, used_mb, wanted_mb, memory_cpus, had_s, used_s, wanted_s,"
        "  report, verdict) "
        "VALUES ((SELECT id FROM attempts WHERE " HAS_KEY "),"
        "  :cluster, :job_id, :start_ms, :node, :revision, :role,"
        "  coalesce(:array_job_id, :het_job_id, :job_id), coalesce(:array_task_id, :het_offset),"
        "  :uid, :name, :key, :reason, :end_ms, :blamed_node, :several_nodes, :core_s,"
        "  :tells_size, :had_mb, :used_mb, :wanted_mb, :memory_cpus, :had_s, :used_s, :wanted_s,"
        "  :report, :verdict)");
    bind_key(statement, report);
    sql_bind_number(statement, ":array_job_id", report->job.array_job_id);
    sql_bind_number(statement, ":array_task_id", report->job.array_task_id);
    sql_bind_number(statement, ":het_job_id", report->job.het_job_id);
    sql_bind_number(statement, ":het_offset", report->job.het_offset);
    sql_bind_number(statement, ":uid", report->job.uid);
    sql_bind_text(statement, ":name", report->job.name);
    sql_bind_text(statement, ":key", report->policy.retry_key);
    sql_bind_text(statement, ":reason", reason_names[verdict.reason]);
    sql_bind_number(statement, ":end_ms", max64(report->job.start_ms, report->outcome.end_ms));
    sql_bind_text(statement, ":blamed_node", blamed_node(EVIDENCE_OF(report)));
    sql_bind_text(statement, ":several_nodes",
                  report->request.node_count > 1 ? report->request.nodes : NULL);
    sql_bind_number(statement, ":core_s", core_seconds(report));
    sql_bind_text(statement, ":report", text);
    sql_bind_text(statement, ":verdict", verdict_text);
    bind_run(statement, report, &verdict);
    sql_run(store, statement);
}

static bool run_for(struct store *store, const char *sql, const struct report *report,
                    const char *text)
{
    AUTO_STATEMENT sqlite3_stmt *statement = sql_write(store, sql);
    bind_key(statement, report);
    sql_bind_text(statement, ":report", text);
    return sql_run(store, statement) > 0;
}

static void forget_running(struct store *store, const struct report *report)
{
    run_for(store,
            "DELETE FROM fragments WHERE (job_id, start_ms, node, role) ="
            " (:job_id, :start_ms, :node, 'running')",
            report, NULL);
}

static void add_attempt(struct store *store, const struct report *report, const char *text)
{
    struct report whole = *report;
    AUTO_FREE char *merged = merge_stored(store, &whole, NULL) ? rewritten(&whole, text) : NULL;
    write_attempt(store, &whole, merged ? merged : text);
}

/* The latest stored attempt that the fragment is about. The caller frees its text. */
static char *find_whole(struct store *store, const struct report *fragment, const char *sql,
                        struct report *whole)
{
    AUTO_STATEMENT sqlite3_stmt *rows = sql_read(store, sql);
    bind_key(rows, fragment);
    while (sql_next_row(store, rows))
        if (read_report(sql_text(rows, 0), whole) &&
            (merge_belongs(whole, fragment) ||
             (fragment->role != ROLE_NODE_RECORD && merge_belongs(fragment, whole))))
            return strdup(sql_text(rows, 0));
    return NULL;
}

/* Returns the revision of the node's own report with this key, or UNSET. */
static int64_t stored_revision(struct store *store, const struct report *report)
{
    AUTO_STATEMENT sqlite3_stmt *row =
        sql_read(store, "SELECT revision FROM attempts WHERE " HAS_KEY " AND role = ''");
    bind_key(row, report);
    return sql_next_row(store, row) ? sqlite3_column_int64(row, 0) : UNSET;
}

static bool record_whole(struct store *store, const struct report *report, const char *text)
{
    if (stored_revision(store, report) >= max64(0, report->revision))
        return false;
    struct report presumed;
    AUTO_FREE char *found = find_whole(
        store, report, "SELECT report FROM attempts WHERE job_id = :job_id AND role = 'presumed'",
        &presumed);
    if (found)
        run_for(store, "DELETE FROM attempts WHERE " HAS_KEY, &presumed, NULL);
    forget_running(store, report);
    add_attempt(store, report, text);
    return true;
}

static bool put_fragment(struct store *store, const struct report *report, const char *text)
{
    return run_for(
        store,
        "INSERT INTO fragments (cluster, job_id, start_ms, node, role, revision, report) "
        "VALUES (:cluster, :job_id, :start_ms, :node, :role, :revision, :report) "
        "ON CONFLICT (job_id, start_ms, node, role, cluster) DO UPDATE SET"
        " (revision, report) = (excluded.revision, excluded.report)"
        " WHERE excluded.revision > revision",
        report, text);
}

static bool record_fragment(struct store *store, const struct report *report, const char *text)
{
    struct report whole;
    AUTO_FREE char *whole_text = find_whole(
        store, report, "SELECT report FROM attempts WHERE job_id = :job_id ORDER BY start_ms DESC",
        &whole);
    if (report->role == ROLE_RUNNING)
        return !(whole_text && whole.job.start_ms == report->job.start_ms) &&
               put_fragment(store, report, text);
    bool is_presumed = report->role == ROLE_PRESUMED;
    if (is_presumed)
        forget_running(store, report);
    if (!put_fragment(store, report, text))
        return false;
    if (whole_text) {
        merge(&whole, report);
        AUTO_FREE char *merged = rewritten(&whole, whole_text);
        write_attempt(store, &whole, merged);
    } else if (is_presumed) {
        add_attempt(store, report, text);
    }
    return true;
}

bool record_report(struct store *store, const struct report *report, const char *text,
                   bool *is_news, struct error *error)
{
    *is_news = (report->role != ROLE_ATTEMPT ? record_fragment : record_whole)(store, report, text);
    return sql_succeeded(store, error);
}

json_t *record_running(struct store *store, const char *node, int64_t after_id, struct error *error)
{
    static const char on_node[] = "SELECT id, report FROM fragments"
                                  " WHERE role = 'running' AND node = :node AND id > :after"
                                  " ORDER BY id";
    static const char anywhere[] = "SELECT id, report FROM fragments INDEXED BY running_by_node"
                                   " WHERE role = 'running' AND id > :after ORDER BY id";
    AUTO_STATEMENT sqlite3_stmt *rows = sql_read(store, *node ? on_node : anywhere);
    sql_bind_text(rows, ":node", node);
    sql_bind_number(rows, ":after", max64(0, after_id));
    json_auto_t *page = json_array();
    for (size_t bytes = 0; bytes < WIRE_PAGE_BYTES && sql_next_row(store, rows);) {
        bytes += strlen(sql_text(rows, 1));
        json_array_append_new(page, json_pack("{s:I, s:o?}", "id", sqlite3_column_int64(rows, 0),
                                              "report", sql_json(rows, 1)));
    }
    return sql_succeeded(store, error) ? json_incref(page) : NULL;
}

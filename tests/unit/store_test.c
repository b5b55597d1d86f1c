#include "cli/jobs.h"
#include "common/wire.h"
#include "daemon/history.h"
#include "daemon/store/awaiting.h"
#include "daemon/store/cost_table.h"
#include "daemon/store/outbox.h"
#include "daemon/store/record.h"
#include "daemon/store/schema.h"
#include "daemon/store/search.h"
#include "daemon/store/sql.h"
#include "rules/summary.h"
#include "tests/unit/unit.h"

static struct error error;

static int count_rows(sqlite3 *database, const char *sql)
{
    char **table;
    int rows = -1;
    if (sqlite3_get_table(database, sql, &table, &rows, NULL, NULL) != SQLITE_OK)
        return -1;
    sqlite3_free_table(table);
    return rows;
}

TEST(a_migration_keeps_the_data_and_is_all_or_nothing)
{
    const char *first = "CREATE TABLE t (a); INSERT INTO t VALUES (1)";
    const char *second = "ALTER TABLE t ADD COLUMN b";
    sqlite3 *database;
    sqlite3_open(":memory:", &database);
    ck_assert(schema_migrate(database, (const char *[]){first, NULL}, &error));
    ck_assert(!schema_migrate(database, (const char *[]){first, "DELETE FROM t; NONSENSE", NULL},
                              &error));
    assert_contains(error.text, "migrating to schema 2");
    ck_assert(schema_migrate(database, (const char *[]){first, second, NULL}, &error));
    ck_assert(schema_migrate(database, (const char *[]){first, second, NULL}, &error));
    ck_assert_int_eq(count_rows(database, "SELECT a, b FROM t"), 1);

    ck_assert(!schema_migrate(database, (const char *[]){first, NULL}, &error));
    assert_contains(error.text, "version 2, and this retryd knows up to 1");
    sqlite3_close(database);
}

static void put(struct store *store, const struct report *report)
{
    json_auto_t *object = report_to_json(report);
    AUTO_FREE char *text = json_dumps(object, JSON_COMPACT);
    ck_assert_msg(history_add(store, &(struct history_entry){report, text}, &error) &&
                      store_commit(store, &error),
                  "%s", error.text);
}

TEST(a_key_that_was_stored_with_its_letters_is_found_and_so_is_a_task_with_no_brief)
{
    static const char *const keys[] = {"k/%a", "k/7", "k/7/other"};
    struct store *store = store_open(":memory:", &error);
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        struct report report = report_with("'array_job_id':1, 'array_task_id':7, 'exit_code':0");
        report.job.job_id += (int64_t)i;
        TEXT_COPY(report.policy.retry_key, keys[i]);
        put(store, &report);
    }
    struct query query;
    fields_clear(query_fields, &query);
    TEXT_COPY(query.key, "k/%a");
    json_auto_t *stored = search_briefs(store, &query, &error);
    ck_assert_int_eq(json_array_size(json_object_get(stored, "briefs")), 2);
    ck_assert_int_eq(sql_run(store, sql_write(store, "DELETE FROM briefs")), 3);
    json_auto_t *made = search_briefs(store, &query, &error);
    ck_assert(json_equal(stored, made));
    store_close(store);
}

static json_t *jobs_after(const char *const *reports, size_t count)
{
    struct store *store = store_open(":memory:", &error);
    for (size_t i = 0; i < 5 * count; i++) {
        /* At random for a while, and then each once more. */
        struct report report = report_with(
            reports[i < 4 * count ? (size_t)random_between(0, (int64_t)count - 1) : i % count]);
        put(store, &report);
    }
    struct query query;
    fields_clear(query_fields, &query);
    query.family_id = 1;
    json_auto_t *page = search_attempts(store, &query, &error);
    ck_assert_msg(page, "%s", error.text);
    store_close(store);
    return jobs_from_rows(json_object_get(page, "attempts"));
}

static int64_t exit_code_of(const json_t *jobs, size_t job, size_t index)
{
    struct attempt attempt;
    attempt_from_row(json_array_get(json_array_get(jobs, job), index), &attempt);
    return attempt.report.outcome.exit_code;
}

TEST(the_history_is_the_same_in_whatever_order_reports_arrive)
{
    static const char *const reports[] = {
        "'start_ms':100, 'restart_count':0, 'exit_code':9",
        "'start_ms':200, 'restart_count':1, 'exit_code':9",
        "'start_ms':300, 'end_ms':900, 'restart_count':0, 'exit_code':1",
        "'start_ms':400, 'restart_count':1, 'exit_code':2, 'revision':8",
        "'start_ms':400, 'restart_count':1, 'exit_code':9, 'revision':7",
    };
    for (int run = 0; run < 50; run++) {
        json_auto_t *jobs = jobs_after(reports, ARRAY_LENGTH(reports));
        ck_assert(json_array_size(jobs) == 1 && json_array_size(json_array_get(jobs, 0)) == 2);
        ck_assert(exit_code_of(jobs, 0, 0) == 1 && exit_code_of(jobs, 0, 1) == 2);
    }
}

TEST(an_array_comes_in_task_order_without_an_older_job_of_its_id)
{
    static const char *const reports[] = {
        "'start_ms':100, 'exit_code':9",
        "'start_ms':200, 'job_id':3, 'array_job_id':1, 'array_task_id':7, 'exit_code':7",
        "'start_ms':300, 'job_id':2, 'array_job_id':1, 'array_task_id':0, 'exit_code':0",
    };
    json_auto_t *jobs = jobs_after(reports, ARRAY_LENGTH(reports));
    ck_assert_int_eq(json_array_size(jobs), 2);
    ck_assert(exit_code_of(jobs, 0, 0) == 0 && exit_code_of(jobs, 1, 0) == 7);
}

static struct attempt sole_attempt(const char *const *reports, size_t count)
{
    struct attempt attempt;
    json_auto_t *jobs = jobs_after(reports, count);
    ck_assert(json_array_size(jobs) == 1 && json_array_size(json_array_get(jobs, 0)) == 1);
    job_latest_attempt(json_array_get(jobs, 0), &attempt);
    return attempt;
}

TEST(the_first_cause_wins_in_whatever_order_nodes_report)
{
    static const char *const reports[] = {
        "'role':'running', 'node':'n1', 'batch':1",
        "'node':'n1', 'batch':1, 'node_count':4, 'exit_code':1, 'end_ms':9000, "
        "'output_kind':'network', 'output_lines_after':0",
        "'role':'part', 'node':'n2', 'oom_kills':1, 'cause_ms':5000, 'peak_kb':10",
        "'role':'part', 'node':'n3', 'revision':1, 'oom_kills':0",
        "'role':'part', 'node':'n3', 'revision':2, 'oom_kills':2, 'cause_ms':4000, 'peak_kb':20",
        "'role':'part', 'node':'n4', 'refusal_deaths':1, 'cause_ms':4500, 'peak_kb':30",
        "'role':'part', 'node':'n5', 'restart_count':1, 'oom_kills':1, 'cause_ms':1, 'peak_kb':99",
        "'role':'part', 'node':'n6', 'start_ms':99000000, 'oom_kills':1, 'cause_ms':1, "
        "'peak_kb':99",
    };
    for (int run = 0; run < 50; run++) {
        struct attempt attempt = sole_attempt(reports, ARRAY_LENGTH(reports));
        ck_assert(attempt.verdict.reason == REASON_OOM && attempt.report.usage.peak_kb == 30);
        assert_contains(attempt.verdict.evidence[0], "2 processes of step  on n3");
    }
}

#define PRESUMED                                                                                 \
    "'role':'presumed', 'node':'n1', 'batch':1, 'failed_node':'n1', 'slurm_state':'NODE_FAIL', " \
    "'end_ms':9000, "                                                                            \
    "'revision':9, 'action.state':'retried'"

TEST(a_nodes_own_report_replaces_what_was_presumed_but_keeps_its_cause)
{
    static const char *const cut_off[] = {
        PRESUMED, "'node':'n1', 'batch':1, 'start_ms':2000, 'slurm_state':'REQUEUED', 'peak_kb':7"};
    static const char *const had_ended[] = {
        PRESUMED, "'node':'n1', 'batch':1, 'slurm_state':'RUNNING', 'exit_code':3"};
    for (int run = 0; run < 20; run++) {
        struct attempt attempt = sole_attempt(cut_off, 2);
        ck_assert(attempt.verdict.reason == REASON_NODE_FAIL && attempt.report.usage.peak_kb == 7);
        ck_assert_int_eq(attempt.report.action.state, ACTION_RETRIED);
        ck_assert(sole_attempt(had_ended, 2).verdict.reason == REASON_ERROR);
    }
}

TEST(every_mix_of_filters_can_be_searched)
{
    struct store *store = store_open(":memory:", &error);
    struct report report =
        report_with("'name':'a', 'retry_key':'k', 'node':'n1', 'nodes':'n[1-3]', 'node_count':3,"
                    "'exit_code':1, 'array_job_id':1, 'array_task_id':1");
    put(store, &report);
    for (unsigned mix = 0; mix < 1 << 9; mix++) {
        struct query query;
        fields_clear(query_fields, &query);
        query.job_id = mix & 1 ? 1 : UNSET;
        query.family_id = mix & 2 ? 1 : UNSET;
        query.uid = mix & 4 ? 1000 : UNSET;
        query.since_ms = mix & 8 ? 5 : UNSET;
        TEXT_COPY(query.name, mix & 16 ? "a" : "");
        TEXT_COPY(query.key, mix & 32 ? "k" : "");
        TEXT_COPY(query.reason, mix & 64 ? "ERROR" : "");
        TEXT_COPY(query.node, mix & 128 ? (mix & 256 ? "n1" : "n3") : "");
        json_auto_t *page = search_attempts(store, &query, &error);
        ck_assert_msg(json_array_size(json_object_get(page, "attempts")) == 1, "%u: %s", mix,
                      error.text);
    }
    store_close(store);
}

TEST(a_node_that_gets_a_hub_sends_its_history_once)
{
    struct store *store = store_open(":memory:", &error);
    struct report report = report_with("");
    put(store, &report);
    ck_assert(outbox_begin(store, &error) && outbox_count(store) == 1);
    ck_assert(outbox_settle(store, 1, true, &error) && outbox_begin(store, &error));
    ck_assert_int_eq(outbox_count(store), 0);
    store_close(store);
}

TEST(a_report_awaits_the_controller_until_a_later_revision_comes)
{
    struct store *store = store_open(":memory:", &error);
    struct report early = report_with("'revision':3, 'awaits_controller':1");
    struct report completed = report_with("'revision':4, 'time_limit_s':60");
    struct query query;
    fields_clear(query_fields, &query);
    put(store, &early);
    awaiting_begin(store, false);
    ck_assert_int_ne(awaiting_find(store, &query, INT64_MAX), UNSET);
    put(store, &completed);
    put(store, &early);
    ck_assert_int_eq(awaiting_find(store, &query, INT64_MAX), UNSET);
    json_auto_t *answer = search_attempts(store, &query, &error);
    ck_assert_int_eq(
        row_number(json_array_get(json_object_get(answer, "attempts"), 0), "time_limit_s"), 60);
    store_close(store);
}

TEST(a_report_still_awaits_the_controller_after_a_restart_however_many_follow_it)
{
    struct store *store = store_open(":memory:", &error);
    struct report report = report_with("'awaits_controller':1");
    struct query query;
    fields_clear(query_fields, &query);
    put(store, &report);
    report.job.job_id++;
    report.awaits_controller = UNSET;
    put(store, &report);
    {
        AUTO_STATEMENT sqlite3_stmt *far =
            sql_write(store, "UPDATE attempts SET id = 1000000 WHERE job_id = 2");
        sql_run(store, far);
    }
    ck_assert(store_commit(store, &error));
    awaiting_begin(store, false);
    ck_assert_int_ne(awaiting_find(store, &query, INT64_MAX), UNSET);
    store_close(store);
}

TEST(a_summary_of_long_and_distinct_names_comes_in_pages_that_fit_and_miss_nothing)
{
    struct store *store = store_open(":memory:", &error);
    struct report report = report_with("");
    for (report.job.job_id = 1; report.job.job_id <= 700; report.job.job_id++) {
        snprintf(report.job.name, sizeof report.job.name, "%01000d", (int)report.job.job_id);
        put(store, &report);
    }
    struct query query;
    fields_clear(query_fields, &query);
    size_t names = 0;
    for (bool has_more = true; has_more;) {
        json_auto_t *page = search_summary(store, &query, &error);
        ck_assert_int_lt(json_dumpb(page, NULL, 0, JSON_COMPACT), WIRE_PAGE_BYTES + 4096);
        names += json_array_size(json_object_get(page, "names"));
        const json_t *more = json_object_get(page, "more");
        query.before_id = json_integer_value(json_object_get(more, "before_id"));
        query.before_end_ms = json_integer_value(json_object_get(more, "before_end_ms"));
        has_more = more != NULL;
    }
    ck_assert_int_eq(names, 700);
    store_close(store);
}

static json_t *summary_of(struct store *store, const char *account)
{
    struct query query;
    struct summary summary = {0};
    fields_clear(query_fields, &query);
    TEXT_COPY(query.account, account);
    json_auto_t *page = search_summary(store, &query, &error);
    ck_assert_msg(page, "%s", error.text);
    summary_add(&summary, page);
    return summary_finish(&summary);
}

TEST(the_costs_of_a_migrated_history_are_made_up)
{
    const char *path = "file:costs?mode=memory&cache=shared";
    sqlite3_config(SQLITE_CONFIG_URI, 1);
    struct store *store = store_open(path, &error);
    struct report report =
        report_with("'exit_code':0, 'elapsed_s':3600, 'mem_mb':3072, 'peak_kb':1048576");
    for (report.job.job_id = 1; report.job.job_id <= 1200; report.job.job_id++) {
        json_auto_t *object = report_to_json(&report);
        AUTO_FREE char *text = json_dumps(object, JSON_COMPACT);
        ck_assert(history_add(store, &(struct history_entry){&report, text}, &error));
        TEXT_COPY(report.request.account, report.job.job_id % 4 ? "lab" : "other");
    }
    ck_assert(store_commit(store, &error));
    json_auto_t *before = summary_of(store, "other");
    ck_assert_double_eq(json_number_value(json_object_get(before, "unused_gib_hours")), 2 * 299);

    sqlite3 *database;
    sqlite3_open(path, &database);
    sqlite3_exec(database, "DELETE FROM costs WHERE id < 1100", NULL, NULL, NULL);
    ck_assert_int_eq(count_rows(database, "SELECT id FROM costs"), 101);
    sqlite3_close(database);
    for (int64_t next_id = UNSET; next_id != 0;) {
        cost_table_fill(store, &next_id);
        ck_assert_msg(store_commit(store, &error), "%s", error.text);
    }
    json_auto_t *after = summary_of(store, "other");
    ck_assert(json_equal(before, after));
    store_close(store);
}

#include "daemon/server/schema.h"
#include "daemon/server/store.h"
#include "daemon/verbs/jobs.h"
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

static json_t *jobs_after(const char *const *reports, size_t count)
{
    struct store *store = store_open(":memory:", &error);
    for (size_t i = 0; i < 5 * count; i++) {
        /* At random for a while, and then each once more. */
        struct report report = report_with(
            reports[i < 4 * count ? (size_t)random_between(0, (int64_t)count - 1) : i % count]);
        bool is_news;
        ck_assert(store_put(store, &report, &(struct verdict){REASON_OK}, &is_news, &error));
    }
    struct query query;
    fields_clear(query_fields, &query);
    query.family_id = 1;
    json_auto_t *rows = store_find(store, &query, &error);
    store_close(store);
    return jobs_from_rows(rows);
}

static int64_t exit_code_of(const json_t *jobs, size_t job, size_t index)
{
    struct attempt attempt;
    attempt_from_row(json_array_get(json_array_get(jobs, job), index), &attempt);
    return attempt.report.exit_code;
}

TEST(the_history_is_the_same_in_whatever_order_reports_arrive)
{
    static const char *const reports[] = {
        "'start_ms':100, 'restart_count':0, 'exit_code':9",
        "'start_ms':200, 'restart_count':1, 'exit_code':9",
        "'start_ms':300, 'restart_count':0, 'exit_code':1",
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

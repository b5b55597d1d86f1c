#include "daemon/store/search.h"

#include "common/text.h"
#include "common/wire.h"
#include "daemon/store/sql.h"
#include "rules/sizing/estimate.h"
#include "rules/sizing/suggestion.h"

#include <string.h>

#define SEARCH_LIMIT_MS (2 * SECOND_MS)
/* Attempts that say nothing of sizes are passed over, but not for ever. */
#define SUGGESTION_ROWS_MAX 20000
#define SUMMARY_PAGE 10000
#define SQL_SIZE ((size_t)2048)

/* We know better than SQLite, which has no statistics: the first that applies is the narrowest. */
static const char *choose_index(const struct query *query)
{
    bool is_failure = query->reason[0] && strcmp(query->reason, "OK") != 0;
    bool has_user = query->uid != UNSET;
    const struct {
        bool applies;
        const char *index;
    } choices[] = {
        {query->job_id != UNSET, "sqlite_autoindex_attempts_1"},
        {query->family_id != UNSET, "attempts_by_family"},
        {query->key[0], "attempts_by_key"},
        {query->name[0], has_user ? "attempts_by_name" : "attempts_by_anyones_name"},
        {is_failure && has_user, "failures_by_user"},
        {query->node[0], "attempts_by_node"},
        {is_failure, "failures_by_reason"},
        {has_user, "attempts_by_user"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(choices); i++)
        if (choices[i].applies)
            return choices[i].index;
    return "attempts_by_end";
}

static void add_select(char sql[SQL_SIZE], const char *columns, const char *index,
                       const struct query *query)
{
    const struct {
        bool applies;
        const char *condition;
    } filters[] = {
        {query->job_id != UNSET, "job_id = :job_id"},
        {query->family_id != UNSET, "family_id = :family_id"},
        {query->member != UNSET, "member = :member"},
        {query->uid != UNSET, "uid = :uid"},
        {query->name[0], "name = :name"},
        {query->key[0], "key = :key AND key != ''"},
        {query->reason[0], strcmp(query->reason, "OK") == 0
                               ? "reason = 'OK'"
                               : "reason = :reason AND reason != 'OK'"},
        {query->since_ms != UNSET, "end_ms >= :since_ms"},
        {query->before_id != UNSET, "(end_ms, id) < (:before_end_ms, :before_id)"},
    };
    text_append(sql, SQL_SIZE, "SELECT id, end_ms%s FROM attempts INDEXED BY %s WHERE 1", columns,
                index);
    for (size_t i = 0; i < ARRAY_LENGTH(filters); i++)
        if (filters[i].applies)
            text_append(sql, SQL_SIZE, " AND %s", filters[i].condition);
}

/* Rows of id, end_ms and the columns, newest first. */
static sqlite3_stmt *select_attempts(struct store *store, const char *columns,
                                     const struct query *query, int64_t limit)
{
    char sql[SQL_SIZE] = "";
    add_select(sql, columns, choose_index(query), query);
    if (query->node[0]) {
        TEXT_APPEND(sql, " AND node = :node UNION ALL ");
        add_select(sql, columns, "wide_attempts", query);
        TEXT_APPEND(
            sql,
            " AND several_nodes NOT NULL AND has_host(several_nodes, :node) AND node != :node");
    }
    TEXT_APPEND(sql, " ORDER BY end_ms DESC, id DESC LIMIT :limit");
    sqlite3_stmt *statement = sql_read(store, sql);
    sql_bind_number(statement, ":job_id", query->job_id);
    sql_bind_number(statement, ":family_id", query->family_id);
    sql_bind_number(statement, ":member", query->member);
    sql_bind_number(statement, ":uid", query->uid);
    sql_bind_text(statement, ":name", query->name);
    sql_bind_text(statement, ":key", query->key);
    sql_bind_text(statement, ":reason", query->reason);
    sql_bind_text(statement, ":node", query->node);
    sql_bind_number(statement, ":since_ms", query->since_ms);
    sql_bind_number(statement, ":before_end_ms", query->before_end_ms);
    sql_bind_number(statement, ":before_id", query->before_id);
    sql_bind_number(statement, ":limit", limit);
    return statement;
}

/* Adds the row to the answer, and returns about how many bytes that made. */
typedef size_t (*row_reader)(sqlite3_stmt *row, json_t *answer);

static bool read_page(struct store *store, const char *columns, const struct query *query,
                      int64_t limit, row_reader read_row, json_t *answer, struct error *error)
{
    AUTO_STATEMENT sqlite3_stmt *rows = select_attempts(store, columns, query, limit);
    int64_t count = 0;
    size_t bytes = 0;
    sql_limit_time(store, SEARCH_LIMIT_MS);
    while (sql_next_row(store, rows)) {
        bytes += read_row(rows, answer);
        if (++count == limit || bytes >= WIRE_PAGE_BYTES) {
            json_object_set_new(answer, "more",
                                json_pack("{s:I, s:I}", "before_id", sqlite3_column_int64(rows, 0),
                                          "before_end_ms", sqlite3_column_int64(rows, 1)));
            break;
        }
    }
    sql_limit_time(store, 0);
    return sql_succeeded(store, error);
}

static size_t read_attempt(sqlite3_stmt *row, json_t *answer)
{
    json_array_append_new(json_object_get(answer, "attempts"),
                          json_pack("{s:I, s:I, s:o?, s:o?}", "id", sqlite3_column_int64(row, 0),
                                    "end_ms", sqlite3_column_int64(row, 1), "report",
                                    sql_json(row, 2), "verdict", sql_json(row, 3)));
    return strlen(sql_text(row, 2)) + strlen(sql_text(row, 3));
}

json_t *search_attempts(struct store *store, const struct query *query, struct error *error)
{
    json_auto_t *answer = json_pack("{s:[]}", "attempts");
    int64_t limit = query->limit == UNSET ? QUERY_PAGE : min64(query->limit, QUERY_PAGE);
    return read_page(store, ", report, verdict", query, limit, read_attempt, answer, error)
               ? json_incref(answer)
               : NULL;
}

/* A group is an array of its keys and then two sums. Takes the reference to the keys. */
static size_t add_to_group(json_t *groups, json_t *keys, int64_t core_s)
{
    AUTO_FREE char *label = json_dumps(keys, JSON_COMPACT);
    json_t *group = label ? json_object_get(groups, label) : NULL;
    size_t sums = json_array_size(keys);
    if (!group) {
        json_array_append_new(keys, json_integer(1));
        json_array_append_new(keys, json_integer(core_s));
        json_object_set_new(groups, label, keys);
        return label ? strlen(label) + 24 : 0;
    }
    json_decref(keys);
    json_t *count = json_array_get(group, sums);
    json_t *total = json_array_get(group, sums + 1);
    json_integer_set(count, json_integer_value(count) + 1);
    json_integer_set(total, json_integer_value(total) + core_s);
    return 0;
}

static size_t read_for_summary(sqlite3_stmt *row, json_t *answer)
{
    const char *reason = sql_text(row, 3);
    int64_t core_s = sqlite3_column_int64(row, 5);
    return add_to_group(json_object_get(answer, "names"),
                        json_pack("[s, s]", reason, sql_text(row, 6)), core_s) +
           add_to_group(
               json_object_get(answer, "nodes"),
               json_pack("[s, s, I]", reason, sql_text(row, 4), sqlite3_column_int64(row, 2)),
               core_s);
}

static void keep_values(json_t *answer, const char *key)
{
    json_t *groups = json_object_get(answer, key);
    json_t *values = json_array();
    for (void *entry = json_object_iter(groups); entry;
         entry = json_object_iter_next(groups, entry))
        json_array_append(values, json_object_iter_value(entry));
    json_object_set_new(answer, key, values);
}

json_t *search_summary(struct store *store, const struct query *query, struct error *error)
{
    json_auto_t *answer = json_pack("{s:{}, s:{}}", "names", "nodes");
    if (!read_page(store, ", uid, reason, blamed_node, core_s, name", query, SUMMARY_PAGE,
                   read_for_summary, answer, error))
        return NULL;
    keep_values(answer, "names");
    keep_values(answer, "nodes");
    return json_incref(answer);
}

static int64_t column_or_unset(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? UNSET
                                                           : sqlite3_column_int64(row, column);
}

static struct reading read_reading(sqlite3_stmt *row, int first)
{
    return (struct reading){column_or_unset(row, first), column_or_unset(row, first + 1),
                            column_or_unset(row, first + 2)};
}

json_t *search_suggestion(struct store *store, const struct query *query, struct error *error)
{
    struct run runs[ESTIMATE_WINDOW];
    size_t first = ESTIMATE_WINDOW;
    AUTO_STATEMENT sqlite3_stmt *rows = select_attempts(
        store, ", tells_size, had_mb, used_mb, wanted_mb, had_s, used_s, wanted_s, memory_cpus",
        query, SUGGESTION_ROWS_MAX);
    sql_limit_time(store, SEARCH_LIMIT_MS);
    while (first > 0 && sql_next_row(store, rows))
        if (sqlite3_column_int(rows, 2))
            runs[--first] = (struct run){read_reading(rows, 3), read_reading(rows, 6),
                                         column_or_unset(rows, 9)};
    sql_limit_time(store, 0);
    struct suggestion suggestion = suggest(runs + first, ESTIMATE_WINDOW - first);
    return sql_succeeded(store, error) ? fields_to_json(suggestion_fields, &suggestion) : NULL;
}

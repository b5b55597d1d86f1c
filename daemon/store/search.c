#include "daemon/store/search.h"

#include "common/options/job_key.h"
#include "common/text.h"
#include "common/wire.h"
#include "daemon/store/brief_table.h"
#include "daemon/store/cost_table.h"
#include "daemon/store/sql.h"
#include "rules/sizing/estimate.h"
#include "rules/sizing/suggestion.h"

#include <string.h>

#define SEARCH_LIMIT_MS (2 * SECOND_MS)
/* Attempts that say nothing of sizes are passed over, but not for ever. */
#define SUGGESTION_ROWS_MAX 20000
#define SUMMARY_PAGE 10000
#define BRIEFS_PAGE 4000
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
        {query->key[0], job_key_has_letters(query->key)
                            ? "key >= :key_start AND key < :key_start || char(1114111)"
                              " AND key != '' AND key_matches(:key, key)"
                            : "key = :key AND key != ''"},
        {query->reason[0], strcmp(query->reason, "OK") == 0
                               ? "reason = 'OK'"
                               : "reason = :reason AND reason != 'OK'"},
        {query->is_failure == 1, "reason != 'OK' AND reason NOT IN ('CANCELLED', 'PREEMPTED')"},
        {query->since_ms != UNSET, "end_ms >= :since_ms"},
        /* The index of names has all but the last, so a long run of failures is passed quickly. */
        {query->is_clean_success == 1,
         "tells_size AND wanted_mb IS NULL AND wanted_s IS NULL AND reason = 'OK'"},
        {query->before_id != UNSET, "(end_ms, id) < (:before_end_ms, :before_id)"},
    };
    text_append(sql, SQL_SIZE, "SELECT id, end_ms%s FROM attempts INDEXED BY %s WHERE 1", columns,
                index);
    for (size_t i = 0; i < ARRAY_LENGTH(filters); i++)
        if (filters[i].applies)
            text_append(sql, SQL_SIZE, " AND %s", filters[i].condition);
}

#define ALL_OF_PAGE "%s"

/* The page has rows of id, end_ms and the columns, newest first. It goes in place of outer's %s. */
static sqlite3_stmt *select_attempts(struct store *store, const char *outer, const char *columns,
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
    char whole[2 * SQL_SIZE] = "";
    TEXT_APPEND(whole, outer, sql);
    sqlite3_stmt *statement = sql_read(store, whole);
    sql_bind_number(statement, ":job_id", query->job_id);
    sql_bind_number(statement, ":family_id", query->family_id);
    sql_bind_number(statement, ":member", query->member);
    sql_bind_number(statement, ":uid", query->uid);
    sql_bind_text(statement, ":name", query->name);
    sql_bind_text(statement, ":key", query->key);
    int place = sqlite3_bind_parameter_index(statement, ":key_start");
    if (place)
        sqlite3_bind_text(statement, place, query->key, (int)strcspn(query->key, "%"),
                          SQLITE_STATIC);
    sql_bind_text(statement, ":reason", query->reason);
    sql_bind_text(statement, ":node", query->node);
    sql_bind_number(statement, ":since_ms", query->since_ms);
    sql_bind_number(statement, ":before_end_ms", query->before_end_ms);
    sql_bind_number(statement, ":before_id", query->before_id);
    sql_bind_number(statement, ":limit", limit);
    return statement;
}

static void note_more(sqlite3_stmt *last_row, json_t *answer)
{
    json_object_set_new(answer, "more",
                        json_pack("{s:I, s:I}", "before_id", sqlite3_column_int64(last_row, 0),
                                  "before_end_ms", sqlite3_column_int64(last_row, 1)));
}

json_t *search_attempts(struct store *store, const struct query *query, struct error *error)
{
    json_auto_t *answer = json_pack("{s:[]}", "attempts");
    json_t *attempts = json_object_get(answer, "attempts");
    int64_t limit = query->limit == UNSET ? QUERY_PAGE : min64(query->limit, QUERY_PAGE);
    AUTO_STATEMENT sqlite3_stmt *rows =
        select_attempts(store, ALL_OF_PAGE, ", report, verdict", query, limit);
    sql_limit_time(store, SEARCH_LIMIT_MS);
    for (size_t bytes = 0; !json_object_get(answer, "more") && sql_next_row(store, rows);) {
        json_array_append_new(attempts, json_pack("{s:I, s:I, s:o?, s:o?}", "id",
                                                  sqlite3_column_int64(rows, 0), "end_ms",
                                                  sqlite3_column_int64(rows, 1), "report",
                                                  sql_json(rows, 2), "verdict", sql_json(rows, 3)));
        bytes += strlen(sql_text(rows, 2)) + strlen(sql_text(rows, 3));
        if ((int64_t)json_array_size(attempts) == limit || bytes >= WIRE_PAGE_BYTES)
            note_more(rows, answer);
    }
    sql_limit_time(store, 0);
    return store_succeeded(store, error) ? json_incref(answer) : NULL;
}

json_t *search_briefs(struct store *store, const struct query *query, struct error *error)
{
    json_auto_t *answer = json_pack("{s:[]}", "briefs");
    int64_t limit = query->limit == UNSET ? BRIEFS_PAGE : min64(query->limit, BRIEFS_PAGE);
    AUTO_STATEMENT sqlite3_stmt *rows = select_attempts(
        store, ALL_OF_PAGE, ", member, (SELECT brief FROM briefs WHERE briefs.id = attempts.id)",
        query, limit);
    sql_limit_time(store, SEARCH_LIMIT_MS);
    for (size_t bytes = 0; !json_object_get(answer, "more") && sql_next_row(store, rows);) {
        bool is_missing = !*sql_text(rows, 3) && sqlite3_column_type(rows, 2) != SQLITE_NULL;
        json_t *brief =
            is_missing ? brief_table_make(store, sqlite3_column_int64(rows, 0)) : sql_json(rows, 3);
        json_array_append_new(json_object_get(answer, "briefs"), brief);
        /* Making one takes as long as it does to send a whole attempt. */
        bytes += is_missing ? WIRE_PAGE_BYTES / QUERY_PAGE : strlen(sql_text(rows, 3));
        if (--limit <= 0 || bytes >= WIRE_PAGE_BYTES)
            note_more(rows, answer);
    }
    sql_limit_time(store, 0);
    return store_succeeded(store, error) ? json_incref(answer) : NULL;
}

json_t *search_progress(struct store *store, const struct query *query, struct error *error)
{
    json_auto_t *answer = json_pack("{s:[]}", "attempts");
    AUTO_STATEMENT sqlite3_stmt *row =
        sql_read(store, "SELECT report FROM fragments WHERE job_id = :job_id AND role = 'running'"
                        " ORDER BY start_ms DESC LIMIT 1");
    sql_bind_number(row, ":job_id", query->job_id);
    json_auto_t *found =
        sql_next_row(store, row) ? json_pack("{s:o?}", "report", sql_json(row, 0)) : NULL;
    if (found && (query->uid == UNSET || query->uid == row_number(found, "uid")))
        json_array_append(json_object_get(answer, "attempts"), found);
    return store_succeeded(store, error) ? json_incref(answer) : NULL;
}

#define SUMMARY_COLUMNS ", uid, reason, blamed_node, core_s, name"

static const struct {
    const char *key;
    const char *columns;
    bool has_costs;
} groupings[] = {
    {"names", "reason, name"},
    {"nodes", "reason, blamed_node, uid"},
    {"shares", "reason, uid, coalesce(account, ''), coalesce(partition_name, '')", true},
};

/* The page is narrowed only afterwards, so a rare account costs no longer a search than any. */
static sqlite3_stmt *select_groups(struct store *store, size_t grouping, const struct query *query,
                                   int64_t limit)
{
    char outer[SQL_SIZE] = "";
    TEXT_APPEND(outer,
                "SELECT %s, count(*), sum(core_s), %s FROM (%%s) LEFT JOIN costs USING (id) WHERE "
                "1%s%s GROUP BY %s",
                groupings[grouping].columns,
                groupings[grouping].has_costs ? cost_table_sums()
                                              : "sum(resumed), sum(checkpointed_core_s)",
                query->account[0] ? " AND account = :account COLLATE NOCASE" : "",
                query->partition[0] ? " AND partition_name = :partition" : "",
                groupings[grouping].columns);
    sqlite3_stmt *statement = select_attempts(store, outer, SUMMARY_COLUMNS, query, limit);
    sql_bind_text(statement, ":account", query->account);
    sql_bind_text(statement, ":partition", query->partition);
    return statement;
}

/* Sets the answer's groups for that many attempts. False if they do not fit in one answer. */
static bool read_groups(struct store *store, const struct query *query, int64_t limit,
                        json_t *answer)
{
    size_t bytes = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(groupings); i++) {
        AUTO_STATEMENT sqlite3_stmt *rows = select_groups(store, i, query, limit);
        json_t *groups = json_array();
        json_object_set_new(answer, groupings[i].key, groups);
        while (bytes < WIRE_PAGE_BYTES && sql_next_row(store, rows)) {
            json_t *group = json_array();
            for (int column = 0; column < sqlite3_column_count(rows); column++)
                json_array_append_new(group,
                                      sqlite3_column_type(rows, column) == SQLITE_TEXT
                                          ? json_string(sql_text(rows, column))
                                          : json_integer(sqlite3_column_int64(rows, column)));
            bytes += json_dumpb(group, NULL, 0, JSON_COMPACT);
            json_array_append_new(groups, group);
        }
    }
    return bytes < WIRE_PAGE_BYTES;
}

json_t *search_summary(struct store *store, const struct query *query, struct error *error)
{
    json_auto_t *answer = json_object();
    int64_t limit = SUMMARY_PAGE;
    sql_limit_time(store, SEARCH_LIMIT_MS);
    while (!read_groups(store, query, limit, answer) && limit > 1)
        limit = divide_up(limit, 3);
    AUTO_STATEMENT sqlite3_stmt *last = select_attempts(
        store, "SELECT * FROM (%s) ORDER BY end_ms DESC, id DESC LIMIT 1 OFFSET :limit - 1", "",
        query, limit);
    if (sql_next_row(store, last))
        note_more(last, answer);
    sql_limit_time(store, 0);
    return store_succeeded(store, error) ? json_incref(answer) : NULL;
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
        store, ALL_OF_PAGE,
        ", tells_size, had_mb, used_mb, wanted_mb, had_s, used_s, wanted_s, memory_cpus", query,
        SUGGESTION_ROWS_MAX);
    sql_limit_time(store, SEARCH_LIMIT_MS);
    while (first > 0 && sql_next_row(store, rows))
        if (sqlite3_column_int(rows, 2))
            runs[--first] = (struct run){read_reading(rows, 3), read_reading(rows, 6),
                                         column_or_unset(rows, 9)};
    sql_limit_time(store, 0);
    struct suggestion suggestion = suggest(runs + first, ESTIMATE_WINDOW - first);
    return store_succeeded(store, error) ? fields_to_json(suggestion_fields, &suggestion) : NULL;
}

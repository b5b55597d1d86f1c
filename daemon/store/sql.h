/* What the files of the store share. Nothing outside this folder sees SQLite. */
#pragma once

#include "common/records/report.h"

#include <sqlite3.h>

struct store;

#define AUTO_STATEMENT __attribute__((cleanup(sql_release)))

/* Statements are kept prepared. NULL, if it fails, is fine for all that follows. */
sqlite3_stmt *sql_read(struct store *store, const char *sql);
/* The same, within the open transaction. */
sqlite3_stmt *sql_write(struct store *store, const char *sql);
void sql_release(sqlite3_stmt **statement);

/* A name that the statement does not use is passed over, and UNSET stays NULL. */
void sql_bind_number(sqlite3_stmt *statement, const char *name, int64_t value);
void sql_bind_text(sqlite3_stmt *statement, const char *name, const char *value);

/* False at the end of the rows, or on a failure, which store_succeeded() then tells. */
bool sql_next_row(struct store *store, sqlite3_stmt *statement);
/* Runs a statement that has no rows. Returns how many it changed. */
int64_t sql_run(struct store *store, sqlite3_stmt *statement);

/* Makes statements fail that take longer; 0 lifts the limit. */
void sql_limit_time(struct store *store, int64_t limit_ms);

const char *sql_text(sqlite3_stmt *statement, int column);
/* The caller owns the result. */
json_t *sql_json(sqlite3_stmt *statement, int column);

#define SQL_HAS_KEY "(job_id, start_ms, node, cluster) = (:job_id, :start_ms, :node, :cluster)"
void sql_bind_key(sqlite3_stmt *statement, const struct job_identity *job);

/* Of rows of an id and a report: as many as fit in an answer. The caller owns the array. */
json_t *sql_page_of_reports(struct store *store, sqlite3_stmt *rows, struct error *error);

/* Runs a script that makes temporary things, now and whenever the database is opened anew. */
void sql_keep_in_memory(struct store *store, const char *script);

/* What the files of the store share. Nothing outside this folder sees SQLite. */
#pragma once

#include "common/records/report.h"
#include "daemon/store/store.h"

#include <sqlite3.h>

#define AUTO_STATEMENT __attribute__((cleanup(sql_release)))

/* Statements are kept prepared. NULL, if it fails, is fine for all that follows. */
sqlite3_stmt *sql_read(struct store *store, const char *sql);
/* The same, within the open transaction. */
sqlite3_stmt *sql_write(struct store *store, const char *sql);
void sql_release(sqlite3_stmt **statement);

/* A name that the statement does not use is passed over, and UNSET stays NULL. */
void sql_bind_number(sqlite3_stmt *statement, const char *name, int64_t value);
void sql_bind_text(sqlite3_stmt *statement, const char *name, const char *value);

/* False at the end of the rows, or on a failure, which sql_succeeded() then tells. */
bool sql_next_row(struct store *store, sqlite3_stmt *statement);
/* Runs a statement that has no rows. Returns how many it changed. */
int64_t sql_run(struct store *store, sqlite3_stmt *statement);

/* Did everything work since this was last asked? If not, the open transaction will not commit. */
bool sql_succeeded(struct store *store, struct error *error);

/* Makes statements fail that take longer; 0 lifts the limit. */
void sql_limit_time(struct store *store, int64_t limit_ms);

const char *sql_text(sqlite3_stmt *statement, int column);
/* The caller owns the result. */
json_t *sql_json(sqlite3_stmt *statement, int column);

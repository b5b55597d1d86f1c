#include "daemon/store/schema.h"

const char *const schema_steps[] = {
    /* The JSON columns hold everything; the others are there to be searched and summed. */
    "CREATE TABLE attempts ("
    "  id INTEGER PRIMARY KEY,"
    "  cluster TEXT NOT NULL,"
    "  job_id INTEGER NOT NULL,"
    "  start_ms INTEGER NOT NULL,"
    "  node TEXT NOT NULL,"
    "  revision INTEGER NOT NULL,"
    "  role TEXT NOT NULL,"
    "  family_id INTEGER NOT NULL,"
    "  member INTEGER,"
    "  uid INTEGER NOT NULL,"
    "  name TEXT NOT NULL,"
    "  key TEXT NOT NULL,"
    "  reason TEXT NOT NULL,"
    "  end_ms INTEGER NOT NULL,"
    "  blamed_node TEXT NOT NULL,"
    "  several_nodes TEXT,"
    "  core_s INTEGER NOT NULL,"
    "  tells_size INTEGER NOT NULL,"
    "  had_mb INTEGER, used_mb INTEGER, wanted_mb INTEGER, memory_cpus INTEGER,"
    "  had_s INTEGER, used_s INTEGER, wanted_s INTEGER,"
    "  report TEXT NOT NULL,"
    "  verdict TEXT NOT NULL,"
    "  UNIQUE (job_id, start_ms, node, cluster));"
    "CREATE INDEX attempts_by_family ON attempts (family_id, end_ms, id, member);"
    /* It covers a summary, which then reads no report. */
    "CREATE INDEX attempts_by_end ON attempts (end_ms, id, uid, reason, blamed_node, core_s, name);"
    "CREATE INDEX attempts_by_user ON attempts (uid, end_ms);"
    /* This one covers a suggestion. */
    "CREATE INDEX attempts_by_name ON attempts (name, uid, end_ms, id,"
    "  tells_size, had_mb, used_mb, wanted_mb, memory_cpus, had_s, used_s, wanted_s);"
    "CREATE INDEX attempts_by_anyones_name ON attempts (name, end_ms);"
    "CREATE INDEX attempts_by_key ON attempts (key, uid, end_ms) WHERE key != '';"
    "CREATE INDEX attempts_by_node ON attempts (node, end_ms);"
    "CREATE INDEX wide_attempts ON attempts (end_ms, id, uid, several_nodes)"
    " WHERE several_nodes NOT NULL;"
    "CREATE INDEX failures_by_reason ON attempts (reason, end_ms) WHERE reason != 'OK';"
    "CREATE INDEX failures_by_user ON attempts (uid, reason, end_ms) WHERE reason != 'OK';"
    /* Reports that have a role. */
    "CREATE TABLE fragments ("
    "  id INTEGER PRIMARY KEY,"
    "  cluster TEXT NOT NULL,"
    "  job_id INTEGER NOT NULL,"
    "  start_ms INTEGER NOT NULL,"
    "  node TEXT NOT NULL,"
    "  role TEXT NOT NULL,"
    "  revision INTEGER NOT NULL,"
    "  report TEXT NOT NULL,"
    "  UNIQUE (job_id, start_ms, node, role, cluster));"
    "CREATE INDEX fragments_by_start ON fragments (start_ms);"
    "CREATE INDEX running_by_node ON fragments (node, id) WHERE role = 'running';"
    /* Reports that the hub does not have yet. */
    "CREATE TABLE outbox ("
    "  id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  is_refused INTEGER NOT NULL DEFAULT 0,"
    "  report TEXT NOT NULL);"
    "CREATE INDEX outbox_in_turn ON outbox (is_refused, id);",

    /* Release 78b9f87 made these tables without counting a version, so they may be there. */
    "CREATE TABLE IF NOT EXISTS costs ("
    "  id INTEGER PRIMARY KEY, account TEXT NOT NULL, partition_name TEXT NOT NULL,"
    "  asked_core_s INTEGER NOT NULL, unused_core_s INTEGER NOT NULL,"
    "  asked_mb_s INTEGER NOT NULL, unused_mb_s INTEGER NOT NULL,"
    "  asked_time_s INTEGER NOT NULL, unused_time_s INTEGER NOT NULL,"
    "  observed INTEGER NOT NULL, would_retry INTEGER NOT NULL,"
    "  would_stop INTEGER NOT NULL, would_refuse INTEGER NOT NULL,"
    "  would_harm INTEGER NOT NULL, would_save_core_s INTEGER NOT NULL,"
    "  resumed INTEGER NOT NULL, checkpointed_core_s INTEGER NOT NULL,"
    "  gpu_s INTEGER NOT NULL, idle_gpu_s INTEGER NOT NULL);"
    "CREATE TRIGGER IF NOT EXISTS costs_expire AFTER DELETE ON attempts"
    " BEGIN DELETE FROM costs WHERE id = old.id; END;"
    "DROP TRIGGER IF EXISTS costs_are_outdated;"

    "CREATE TABLE IF NOT EXISTS briefs (id INTEGER PRIMARY KEY, brief TEXT NOT NULL);"
    "CREATE TRIGGER IF NOT EXISTS briefs_expire AFTER DELETE ON attempts"
    " BEGIN DELETE FROM briefs WHERE id = old.id; END;"
    "DROP TRIGGER IF EXISTS briefs_are_outdated;"

    "CREATE TABLE IF NOT EXISTS node_states (node TEXT PRIMARY KEY,"
    "  is_out_of_service INTEGER NOT NULL, returned_ms INTEGER NOT NULL);"

    /* due_ms is NULL once the event has been taken. */
    "CREATE TABLE IF NOT EXISTS events (id INTEGER PRIMARY KEY AUTOINCREMENT,"
    "  subject TEXT NOT NULL UNIQUE, family TEXT, made_ms INTEGER NOT NULL,"
    "  due_ms INTEGER, tries INTEGER NOT NULL DEFAULT 0, event TEXT NOT NULL);"
    "CREATE INDEX IF NOT EXISTS events_in_turn ON events (due_ms) WHERE due_ms NOT NULL;"
    "CREATE INDEX IF NOT EXISTS events_by_family ON events (family, due_ms);"
    "CREATE INDEX IF NOT EXISTS events_by_age ON events (made_ms);"

    "CREATE INDEX IF NOT EXISTS attempts_awaiting ON attempts (id) WHERE " SCHEMA_AWAITS,

    "ALTER TABLE costs ADD COLUMN would_extend INTEGER NOT NULL DEFAULT 0;"
    "ALTER TABLE costs ADD COLUMN would_keep_core_s INTEGER NOT NULL DEFAULT 0",
    NULL,
};

static bool read_version(sqlite3 *database, int *version)
{
    sqlite3_stmt *statement = NULL;
    bool found =
        sqlite3_prepare_v2(database, "PRAGMA user_version", -1, &statement, NULL) == SQLITE_OK &&
        sqlite3_step(statement) == SQLITE_ROW;
    *version = found ? sqlite3_column_int(statement, 0) : 0;
    sqlite3_finalize(statement);
    return found;
}

bool schema_migrate(sqlite3 *database, const char *const *steps, struct error *error)
{
    int latest = 0;
    while (steps[latest])
        latest++;
    int version;
    if (!read_version(database, &version))
        return FAIL(error, "%s", sqlite3_errmsg(database));
    if (version < 0 || version > latest)
        return FAIL(error, "its schema is version %d, and this retryd knows up to %d", version,
                    latest);
    for (; version < latest; version++) {
        char *script = sqlite3_mprintf("BEGIN IMMEDIATE; %s; PRAGMA user_version = %d; COMMIT",
                                       steps[version], version + 1);
        int status = script ? sqlite3_exec(database, script, NULL, NULL, NULL) : SQLITE_NOMEM;
        sqlite3_free(script);
        if (status != SQLITE_OK) {
            error_set(error, "migrating to schema %d: %s", version + 1, sqlite3_errmsg(database));
            sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
            return false;
        }
    }
    return true;
}

#include "rules/files/fate.h"

#include "common/cleanup.h"
#include "common/units.h"

#include <string.h>

/* A file this small may hold a pid, and say that the script has run. */
#define MARKER_BYTES 8

/* Would a rerun add to it, or work on it again, where it only overwrites any other? */
static bool is_built_upon(const struct touched_file *file)
{
    return file_has(file, FILE_APPENDED | FILE_UPDATED | FILE_WAS_READ);
}

/* Is nothing in it of what was there before the attempt? */
static bool is_new(const struct touched_file *file)
{
    return file_has(file, FILE_MADE) ||
           (file_has(file, FILE_REPLACED) && !file_has(file, FILE_WAS_READ));
}

static enum fate fate_of_missing(const struct touched_file *file, enum file_kind kind)
{
    if (kind == KIND_LOCK || kind == KIND_TEMPORARY)
        return FATE_NOTHING;
    /* The job may have seen it under another path, in a container. */
    if (!file_has(file, FILE_REMOVED))
        return is_new(file) && !is_built_upon(file) && !file_has(file, FILE_HALF_WRITTEN)
                   ? FATE_NOTHING
                   : FATE_LEFT;
    if (is_new(file))
        return FATE_NOTHING;
    /* One that the job never read is most likely an old result, which it will make again. */
    return file_has(file, FILE_IS_OURS) && !file_has(file, FILE_WAS_READ) ? FATE_UNSURE : FATE_LEFT;
}

static enum fate fate_of_lock(const struct touched_file *file)
{
    /* Others may be waiting in flock() on this very inode. */
    bool is_common =
        file_has(file, FILE_SHARED | FILE_MAY_BE_SHARED) &&
        (file_has(file, FILE_SHARED | FILE_HALF_WRITTEN) || !file_has(file, FILE_MADE));
    if (file->bytes == 0 && (is_common || !file_has(file, FILE_MADE)))
        return FATE_NOTHING;
    return is_new(file) && !is_common ? FATE_MOVE : FATE_LEFT;
}

static enum fate fate_of(const struct touched_file *file)
{
    enum file_kind kind = file_kind_of(file->path);
    if (file_has(file, FILE_IS_UNCHANGED))
        return FATE_NOTHING;
    if (file_has(file, FILE_IS_MISSING))
        return fate_of_missing(file, kind);
    if (file_has(file, FILE_IS_FOLDER))
        return file_has(file, FILE_MADE) ? FATE_UNSURE : FATE_LEFT;
    if (!file_has(file, FILE_IS_OURS))
        return file_has(file, FILE_MADE) && !file_has(file, FILE_IS_DATABASE) && kind != KIND_LOCK
                   ? FATE_UNSURE
                   : FATE_LEFT;
    if (kind == KIND_LOCK)
        return fate_of_lock(file);
    if (is_new(file) && !is_built_upon(file) && !file_has(file, FILE_HALF_WRITTEN | FILE_IS_CLAIM))
        return file_has(file, FILE_IS_UNPROVEN) ? FATE_LEFT : FATE_STAYS;
    bool others_may_add =
        file_has(file, FILE_MAY_BE_SHARED) && file_has(file, FILE_APPENDED | FILE_UPDATED);
    if (file_has(file, FILE_SHARED) || others_may_add)
        return FATE_LEFT;
    if (is_new(file))
        return FATE_MOVE;
    return !file_has(file, FILE_UPDATED | FILE_REPLACED) && file->found_bytes != UNSET &&
                   file->bytes > file->found_bytes
               ? FATE_CUT
               : FATE_LEFT;
}

/* A database that loses its journal is corrupt, so the two stay or go together. */
static void follow_database(GTree *files, struct touched_file *file)
{
    static const char *const endings[] = {"-journal", "-wal", ".wal", "-shm"};
    for (size_t i = 0; i < ARRAY_LENGTH(endings); i++) {
        if (!g_str_has_suffix(file->path, endings[i]) || file->fate == FATE_NOTHING)
            continue;
        g_autofree char *path = g_strndup(file->path, strlen(file->path) - strlen(endings[i]));
        struct touched_file *database = g_tree_lookup(files, path);
        if (database && database->fate == FATE_MOVE) {
            file->fate = FATE_MOVE;
            continue;
        }
        bool holds_changes = file->bytes > 0 && strcmp(endings[i], "-shm") != 0;
        file->fate = holds_changes && !database ? FATE_LEFT : FATE_NOTHING;
        if (holds_changes && database)
            database->fate = FATE_LEFT;
    }
}

/* A folder goes if all in it goes. It is renamed then, as it holds what was set aside. */
static void decide_folders(GTree *files, const GPtrArray *ordered)
{
    g_autoptr(GHashTable) gone = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) filled = g_hash_table_new(NULL, NULL);
    for (guint i = ordered->len; i-- > 0;) {
        struct touched_file *file = ordered->pdata[i];
        if (file_has(file, FILE_IS_FOLDER) && file->fate == FATE_UNSURE &&
            !file_has(file, FILE_MAY_BE_SHARED | FILE_IS_MISSING) &&
            GPOINTER_TO_INT(g_hash_table_lookup(gone, file)) == file->bytes)
            file->fate = g_hash_table_contains(filled, file) ? FATE_MOVE : FATE_REMOVE;
        struct touched_file *parent = touched_parent(files, file);
        if (!parent || (file->fate != FATE_MOVE && file->fate != FATE_REMOVE))
            continue;
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): GLib's way to keep a count */
        void *count = GINT_TO_POINTER(GPOINTER_TO_INT(g_hash_table_lookup(gone, parent)) + 1);
        g_hash_table_insert(gone, parent, count);
        if (file->fate == FATE_MOVE)
            g_hash_table_add(filled, parent);
    }
}

/* Could a script that finds it there fail, or do other than it did the first time? */
static bool may_mislead(const struct touched_file *file)
{
    if (file->fate == FATE_STAYS)
        return file_has(file, FILE_EXCLUSIVE) || file->bytes <= MARKER_BYTES;
    /* As gzip does, it has made one file out of another, and would not do that twice. */
    if (file->fate == FATE_NOTHING)
        return file_has(file, FILE_REMOVED) && file_has(file, FILE_WAS_READ) &&
               !file_has(file, FILE_EXCLUSIVE);
    return file_has(file, FILE_IS_FOLDER) ? file->fate == FATE_UNSURE : is_built_upon(file);
}

/*
 * Is an append being undone that may be part of a finished stage? A script that skipped that stage
 * would never append it again.
 */
static bool undoes_finished_work(const GPtrArray *ordered)
{
    int64_t last_finished_ms = UNSET;
    int64_t first_undone_ms = INT64_MAX;
    for (guint i = 0; i < ordered->len; i++) {
        const struct touched_file *file = ordered->pdata[i];
        bool is_one_cut_write = file_has(file, FILE_HALF_WRITTEN) && !file_has(file, FILE_REOPENED);
        if (file->fate == FATE_STAYS)
            last_finished_ms = max64(last_finished_ms, max64(file->opened_ms, file->closed_ms));
        else if (file->fate >= FATE_MOVE && is_built_upon(file) &&
                 file_kind_of(file->path) == KIND_PLAIN)
            first_undone_ms = min64(first_undone_ms, is_one_cut_write ? file->opened_ms : UNSET);
    }
    return last_finished_ms > first_undone_ms;
}

void fates_decide(GTree *files, bool must_be_sure, bool saw_all)
{
    g_autoptr(GPtrArray) ordered = touched_in_order(files);
    for (guint i = 0; i < ordered->len; i++) {
        struct touched_file *file = ordered->pdata[i];
        file->fate = fate_of(file);
        follow_database(files, file);
    }
    decide_folders(files, ordered);

    bool starts_over = undoes_finished_work(ordered);
    for (guint i = 0; i < ordered->len && must_be_sure; i++)
        starts_over |= may_mislead(ordered->pdata[i]);
    for (guint i = 0; i < ordered->len; i++) {
        struct touched_file *file = ordered->pdata[i];
        if (file->fate == FATE_STAYS && starts_over && !file_has(file, FILE_SHARED))
            file->fate = FATE_MOVE;
        else if (file->fate == FATE_STAYS && (starts_over || !saw_all))
            file->fate = FATE_UNSURE;
    }
    decide_folders(files, ordered);
}

bool fates_are_sure(GTree *files, bool keeps_files)
{
    g_autoptr(GPtrArray) ordered = touched_in_order(files);
    for (guint i = 0; i < ordered->len; i++) {
        const struct touched_file *file = ordered->pdata[i];
        if (file->fate == FATE_UNSURE || file->fate == FATE_LEFT ||
            (file->fate >= FATE_MOVE && (keeps_files || file_has(file, FILE_IS_UNPROVEN))))
            return false;
    }
    return true;
}

void fates_give_up(GTree *files, bool is_undone)
{
    g_autoptr(GPtrArray) ordered = touched_in_order(files);
    for (guint i = 0; i < ordered->len; i++) {
        struct touched_file *file = ordered->pdata[i];
        if (file->fate == FATE_UNSURE || (file->fate >= FATE_MOVE && !is_undone))
            file->fate = FATE_LEFT;
    }
}

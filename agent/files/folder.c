#include "agent/files/folder.h"

#include "common/clock.h"
#include "common/fields.h"
#include "common/units.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define LISTING_MS SECOND_MS

static int64_t written_ns(const struct stat *status)
{
    return status->st_mtim.tv_sec * INT64_C(1000000000) + status->st_mtim.tv_nsec;
}

static bool is_to_enter(const struct touched_file *entry)
{
    return file_has(entry, FILE_IS_FOLDER) && basename(entry->path)[0] != '.';
}

/* In a listing, a folder's bytes are UNSET unless all of its entries are there. */
static void enter(struct touched_file *folder, GTree *listing, GQueue *waiting, int64_t until_ms)
{
    g_autoptr(GDir) entries = g_dir_open(folder->path, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder->path, name, NULL);
        struct stat status;
        if (g_tree_nnodes(listing) > FOLDER_ENTRIES_MAX || steady_ms() > until_ms)
            return;
        if (file_kind_of(path) == KIND_NO_RESULT || lstat(path, &status) < 0)
            continue;
        struct touched_file *entry = touched_get(listing, path);
        entry->flags = S_ISDIR(status.st_mode) ? FILE_IS_FOLDER : 0;
        entry->inode = (int64_t)(status.st_ino % FIELD_NUMBER_MAX);
        entry->found_bytes = status.st_size;
        entry->found_written_ns = written_ns(&status);
        if (is_to_enter(entry))
            g_queue_push_tail(waiting, entry);
    }
    folder->bytes = 0;
}

GTree *folder_list(const char *folder)
{
    GTree *listing = touched_new();
    GQueue waiting = G_QUEUE_INIT;
    int64_t until_ms = steady_ms() + LISTING_MS;
    /* Slurm runs the job in /tmp if it cannot enter its folder. */
    g_autofree char *real = realpath(folder, NULL);
    if (!real)
        return listing;
    touched_get(listing, real)->flags = FILE_IS_FOLDER;
    for (struct touched_file *next = touched_get(listing, real); next;
         next = g_queue_pop_head(&waiting))
        enter(next, listing, &waiting, until_ms);
    return listing;
}

bool folder_list_is_whole(GTree *listing)
{
    g_autoptr(GPtrArray) entries = touched_in_order(listing);
    for (guint i = 0; i < entries->len; i++) {
        const struct touched_file *entry = entries->pdata[i];
        if ((i == 0 || is_to_enter(entry)) && entry->bytes == UNSET)
            return false;
    }
    return entries->len > 0;
}

static void add_if_changed(const struct touched_file *old, GTree *files)
{
    struct stat status;
    bool exists = lstat(old->path, &status) == 0;
    bool is_same_file = exists && (int64_t)(status.st_ino % FIELD_NUMBER_MAX) == old->inode;
    struct touched_file *file = g_tree_lookup(files, old->path);
    if (file_has(old, FILE_IS_FOLDER) ||
        (!file && is_same_file && status.st_size == old->found_bytes &&
         written_ns(&status) == old->found_written_ns))
        return;
    file = touched_get(files, old->path);
    if (file->found_bytes != UNSET || file_has(file, FILE_MADE))
        return;
    file->flags |= is_same_file ? 0 : FILE_REMOVED;
    /* Nothing shows whether the job read it first. */
    file->flags |= is_same_file && !file_has(file, FILE_REPLACED) ? 0 : FILE_IS_UNPROVEN;
    file->found_bytes = old->found_bytes;
    file->found_written_ns = old->found_written_ns;
}

void folder_compare(const char *folder, GTree *before, GTree *files)
{
    g_autoptr(GPtrArray) earlier = touched_in_order(before);
    g_autoptr(GTree) after = folder_list(folder);
    g_autoptr(GPtrArray) later = touched_in_order(after);
    for (guint i = 0; i < earlier->len; i++)
        add_if_changed(earlier->pdata[i], files);
    for (guint i = 0; i < later->len; i++) {
        const struct touched_file *entry = later->pdata[i];
        const struct touched_file *old_parent = touched_parent(before, entry);
        const struct touched_file *new_parent = touched_parent(files, entry);
        if (!g_tree_lookup(before, entry->path) &&
            (old_parent ? old_parent->bytes != UNSET
                        : new_parent && file_has(new_parent, FILE_MADE)))
            touched_get(files, entry->path)->flags |= FILE_MADE | entry->flags;
    }
}

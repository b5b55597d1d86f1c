#include "rules/files/touched.h"

#include "common/cleanup.h"
#include "common/snapshot_folder.h"
#include "common/text.h"
#include "common/units.h"

#include <fnmatch.h>
#include <string.h>

/* The first row that matches counts. A pattern with no slash is for the last name alone. */
static const struct {
    enum file_kind kind;
    const char *patterns[18];
} kinds[] = {
    {KIND_NO_RESULT,
     {"/dev/*", "/proc/*", "/sys/*", "/run/*", "*/.cache", "*/.cache/*", "__pycache__",
      "*/__pycache__/*", "*/hsperfdata_*", "*/.nv/*", ".nfs*", "*.attempt[0-9]*",
      "*.attempt[0-9]*/*", ("*/" SNAPSHOT_PREFIX "*"), "slurm-[0-9]*.out", ".*history"}},
    {KIND_LOCK,
     {"lock", "*[._-]lock", "lock[._-]*", "*lockfile", "*.lck", "*.pid", "pid", "*pidfile",
      "running", "*[._-]running"}},
    {KIND_TEMPORARY,
     {"tmp*", "*[._-]tmp*", "*[._-]temp", "*.part", "*.partial", "core", "core.[0-9]*", "hs_err_*",
      "/tmp/*", "/var/tmp/*", "*/.snakemake/*"}},
    {KIND_LOG, {"*.log", "*.err", "*.stderr"}},
};

enum file_kind file_kind_of(const char *path)
{
    const char *name = basename(path);
    for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++)
        for (const char *const *pattern = kinds[i].patterns; *pattern; pattern++)
            if (fnmatch(*pattern, strchr(*pattern, '/') ? path : name, FNM_CASEFOLD) == 0)
                return kinds[i].kind;
    return KIND_PLAIN;
}

bool path_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return length > 0 && text_starts_with(path, folder) &&
           (path[length] == '\0' || path[length] == '/' || folder[length - 1] == '/');
}

static int compare_paths(const void *one, const void *other, void *unused)
{
    (void)unused;
    return strcmp(one, other);
}

GTree *touched_new(void)
{
    return g_tree_new_full(compare_paths, NULL, NULL, g_free);
}

struct touched_file *touched_get(GTree *files, const char *path)
{
    struct touched_file *file = g_tree_lookup(files, path);
    if (file)
        return file;
    file = g_malloc(sizeof *file + strlen(path) + 1);
    *file = (struct touched_file){0, FATE_NOTHING, UNSET, UNSET, UNSET, UNSET, UNSET, UNSET, UNSET};
    memcpy(file->path, path, strlen(path) + 1);
    g_tree_insert(files, file->path, file);
    return file;
}

struct touched_file *touched_parent(GTree *files, const struct touched_file *file)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    return g_tree_lookup(files, folder);
}

static gboolean add_to_array(void *path, void *file, void *array)
{
    (void)path;
    g_ptr_array_add(array, file);
    return FALSE;
}

GPtrArray *touched_in_order(GTree *files)
{
    GPtrArray *array = g_ptr_array_new();
    g_tree_foreach(files, add_to_array, array);
    return array;
}

void touched_add_earlier(GTree *files, GTree *earlier)
{
    g_autoptr(GPtrArray) later = touched_in_order(files);
    g_autoptr(GPtrArray) before = touched_in_order(earlier);
    /* What those attempts had only read is not on record. */
    for (guint i = 0; i < later->len; i++) {
        struct touched_file *file = later->pdata[i];
        if (!file_has(file, FILE_MADE) && file_has(file, FILE_REPLACED | FILE_REMOVED) &&
            !g_tree_lookup(earlier, file->path))
            file->flags |= FILE_WAS_READ;
    }
    for (guint i = 0; i < before->len; i++) {
        const struct touched_file *old = before->pdata[i];
        bool is_touched_again = g_tree_lookup(files, old->path);
        struct touched_file *file = touched_get(files, old->path);
        file->flags = (file->flags & ~(unsigned)FILE_MADE) | old->flags | FILE_REOPENED;
        file->found_bytes = old->found_bytes;
        file->found_written_ns = old->found_written_ns;
        file->opened_ms = UNSET;
        if (is_touched_again)
            continue;
        file->inode = old->inode;
        file->closed_ms = 0;
        file->closed_bytes = file_has(old, FILE_IS_FOLDER) ? UNSET : old->bytes;
    }
}

json_t *touched_to_json(GTree *files)
{
    json_t *steps = json_array();
    g_autoptr(GPtrArray) ordered = touched_in_order(files);
    for (guint i = 0; i < ordered->len; i++) {
        const struct touched_file *file = ordered->pdata[i];
        /* A path need not be UTF-8. */
        g_autofree char *path = g_strescape(file->path, NULL);
        if (file->fate != FATE_NOTHING)
            json_array_append_new(steps,
                                  json_pack("[s, i, i, I, I, I, I]", path, file->fate, file->flags,
                                            (json_int_t)file->inode, (json_int_t)file->bytes,
                                            (json_int_t)file->found_bytes,
                                            (json_int_t)file->found_written_ns));
    }
    return steps;
}

GTree *touched_from_json(const json_t *steps)
{
    GTree *files = steps ? touched_new() : NULL;
    for (size_t i = 0; i < json_array_size(steps); i++) {
        const char *escaped;
        int fate, flags;
        json_int_t numbers[4];
        if (json_unpack(json_array_get(steps, i), "[s, i, i, I, I, I, I]", &escaped, &fate, &flags,
                        &numbers[0], &numbers[1], &numbers[2], &numbers[3]) < 0)
            continue;
        g_autofree char *path = g_strcompress(escaped);
        struct touched_file *file = touched_get(files, path);
        file->fate = (enum fate)fate;
        file->flags = (unsigned)flags;
        file->inode = numbers[0];
        file->bytes = numbers[1];
        file->found_bytes = numbers[2];
        file->found_written_ns = numbers[3];
    }
    return files;
}

#include "agent/files/expectations.h"

#include "agent/listing.h"
#include "common/isolate.h"
#include "common/text.h"

#include <string.h>

/* cp -r into a folder that exists makes a new one in it, with the names that it has itself. */
static bool has_nested_copy(const char *folder, int64_t since_ms)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autoptr(GDir) inner = g_dir_open(path, 0, NULL);
        struct stat status;
        if (!inner || lstat(path, &status) < 0 || listing_changed_ms(&status) < since_ms)
            continue;
        for (const char *inner_name; (inner_name = g_dir_read_name(inner));) {
            g_autofree char *twin = g_build_filename(folder, inner_name, NULL);
            if (strcmp(inner_name, name) != 0 && lstat(twin, &status) == 0)
                return true;
        }
    }
    return false;
}

struct check {
    const struct job *job;
    GTree *seen;
    enum leftover_sign sign;
    struct expected_file file;
};

static enum leftover_sign sign_of(const struct check *check)
{
    const struct expected_file *file = &check->file;
    int64_t start_ms = check->job->report.job.start_ms;
    struct stat status;
    bool exists = lstat(file->path, &status) == 0;
    switch (file->expectation) {
    case EXPECT_REMADE:
        /* It may have been a step on the way, which the script has since removed. */
        return (exists ? status.st_size < file->bytes : !g_tree_lookup(check->seen, file->path))
                   ? SIGN_NOT_REMADE
                   : SIGN_NONE;
    case EXPECT_NO_NESTED_COPY:
        return has_nested_copy(file->path, start_ms) ? SIGN_NESTED : SIGN_NONE;
    case EXPECT_RENEWED:
    case EXPECT_NO_GROWTH:
        if (exists && file->expectation == EXPECT_RENEWED && listing_changed_ms(&status) < start_ms)
            return SIGN_NOT_RENEWED;
        const struct touched_file *seen = g_tree_lookup(check->seen, file->path);
        return exists && status.st_size > file->bytes && !(seen && file_has(seen, FILE_REPLACED))
                   ? SIGN_GROWN
                   : SIGN_NONE;
    default:
        return SIGN_NONE;
    }
}

static bool find_sign(void *data, struct error *error)
{
    struct check *check = data;
    (void)error;
    for (const char *rest = check->job->leftovers.expectations;
         check->sign == SIGN_NONE && leftovers_next(&rest, &check->file);)
        check->sign = sign_of(check);
    return true;
}

void expectations_check(struct job *job, GTree *seen, int64_t timeout_ms)
{
    struct check check = {job, seen};
    if (!job_try(job, isolate((struct isolation){"the file system", timeout_ms, &job->files.owner},
                              find_sign, &check, sizeof check, &job->error)) ||
        check.sign == SIGN_NONE)
        return;
    job->report.files.sign = check.sign;
    TEXT_COPY(job->report.files.leftover, check.file.path);
}

#include "agent/files/yields.h"

#include "agent/listing.h"
#include "common/isolate.h"
#include "common/text.h"

#include <string.h>

#define DEADLINE_MS (3 * SECOND_MS)

struct yield {
    int64_t bytes;
    int64_t changed_ms;
    uint64_t digest;
    bool exists;
    bool is_known;
};

static void add_file(const char *path, const struct stat *status, void *context)
{
    struct yield *yield = context;
    if (g_pattern_match_simple("*.attempt?*", basename(path)))
        return;
    yield->bytes += status->st_size;
    yield->changed_ms = max64(yield->changed_ms, listing_changed_ms(status));
    yield->digest += hash_bytes(hash_bytes(hash_bytes(HASH_START, path, strlen(path)),
                                           &status->st_size, sizeof status->st_size),
                                &status->st_ctim, sizeof status->st_ctim);
}

static struct yield look_at(const char *path)
{
    struct yield yield = {0};
    struct error is_unknown;
    yield.exists = access(path, F_OK) == 0;
    yield.is_known = listing_walk(path, add_file, &yield, &is_unknown);
    yield.digest %= FIELD_NUMBER_MAX;
    return yield;
}

struct look {
    char **paths;
    struct yield yields[YIELDS_MAX];
};

static bool look_at_all(void *data, struct error *error)
{
    struct look *look = data;
    (void)error;
    for (size_t i = 0; look->paths[i]; i++)
        look->yields[i] = look_at(look->paths[i]);
    return true;
}

static char **paths_of(const struct job *job)
{
    return g_strsplit(job->files.yields, "\n", YIELDS_MAX);
}

static bool look_as_owner(struct job *job, struct look *look)
{
    return look->paths[0] && job_try(job, isolate((struct isolation){"the file system", DEADLINE_MS,
                                                                     &job->files.owner},
                                                  look_at_all, look, sizeof *look, &job->error));
}

void yields_begin(struct job *job)
{
    g_auto(GStrv) paths = paths_of(job);
    struct look look = {paths};
    bool has_looked = look_as_owner(job, &look);
    for (size_t i = 0; has_looked && paths[i]; i++)
        job->live.files.yield_digests[i] = (int64_t)look.yields[i].digest;
}

static enum lack lack_of(const struct job *job, const struct yield *yield, int64_t first_digest)
{
    if (!yield->is_known)
        return LACK_NOTHING;
    if (!yield->exists || yield->bytes == 0)
        return yield->exists ? LACK_EMPTY : LACK_MISSING;
    /* An earlier attempt may have made it. With no record of that one, its start reads as 0. */
    bool may_be_earlier_work =
        job->report.job.restart_count > 0 && yield->changed_ms >= job->leftovers.first_start_ms;
    return (int64_t)yield->digest == first_digest && !may_be_earlier_work ? LACK_STALE
                                                                          : LACK_NOTHING;
}

void yields_check(struct job *job)
{
    struct file_changes *changes = &job->report.files;
    g_auto(GStrv) paths = paths_of(job);
    struct look look = {paths};
    bool has_looked = look_as_owner(job, &look);
    for (size_t i = 0; has_looked && paths[i] && changes->lack == LACK_NOTHING; i++) {
        changes->lack = lack_of(job, &look.yields[i], changes->yield_digests[i]);
        TEXT_COPY(changes->lacking, changes->lack == LACK_NOTHING ? "" : paths[i]);
    }
}

struct claim {
    const struct job *job;
    GTree *files;
    const char *root;
};

static void claim_file(const char *path, const struct stat *status, void *context)
{
    const struct claim *claim = context;
    struct touched_file *file = g_tree_lookup(claim->files, path);
    bool is_seen = file && file_has(file, FILE_IS_OURS);
    bool is_written = file || strcmp(path, claim->root) == 0 ||
                      listing_changed_ms(status) >= claim->job->report.job.start_ms;
    if (file_kind_of(path) == KIND_NO_RESULT || !is_written ||
        (!is_seen && claim->job->files.shares_yields == 1))
        return;
    file = touched_get(claim->files, path);
    file->flags |= FILE_HALF_WRITTEN | (is_seen ? 0U : FILE_IS_OURS | FILE_REPLACED);
}

void yields_claim(const struct job *job, GTree *files)
{
    g_auto(GStrv) paths = paths_of(job);
    struct error is_left;
    for (size_t i = 0; paths[i]; i++) {
        g_autofree char *real = realpath(paths[i], NULL);
        int64_t first_digest = job->report.files.yield_digests[i];
        if (real && first_digest != UNSET && (int64_t)look_at(paths[i]).digest != first_digest)
            listing_walk(real, claim_file, &(struct claim){job, files, real}, &is_left);
    }
}

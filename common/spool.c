#include "common/spool.h"

#include "common/safe_file.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>

bool spool_put(const char *folder, const struct report *report, struct error *error)
{
    char name[96];
    snprintf(name, sizeof name, "%" PRId64 "-%" PRId64 "-%" PRId64 ".json", report->job.job_id,
             report->job.start_ms, report->revision);
    json_auto_t *object = report_to_json(report);
    return safe_file_write("the spool", folder, name, object, SURVIVES_POWER_CUT, error);
}

static const char *next_report(DIR *listing)
{
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (fnmatch("*.json", entry->d_name, 0) == 0)
            return entry->d_name;
    return NULL;
}

/* False if the file is still there. */
static bool offer(const char *folder, const char *name, spool_consumer consume, void *context)
{
    char path[PATH_MAX + NAME_MAX + 2];
    char set_aside[sizeof path + 8];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    snprintf(set_aside, sizeof set_aside, "%s.bad", path);
    json_auto_t *report = json_load_file(path, 0, NULL);
    switch (consume(path, report, context)) {
    case SPOOL_TAKEN:
        return unlink(path) == 0;
    case SPOOL_UNUSABLE:
        return rename(path, set_aside) == 0;
    default:
        return false;
    }
}

bool spool_drain(const char *folder, size_t most, spool_consumer consume, void *context)
{
    DIR *listing = opendir(folder);
    size_t taken = 0;
    for (const char *name; taken < most && (name = next_report(listing));) {
        /* Root has copied it in. It becomes the daemon's at its next start. */
        if (faccessat(dirfd(listing), name, R_OK, 0) < 0 && errno == EACCES)
            continue;
        if (!offer(folder, name, consume, context))
            break;
        taken++;
    }
    if (listing)
        closedir(listing);
    return taken == most;
}

int64_t spool_count(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return UNSET;
    int64_t count = 0;
    while (next_report(listing))
        count++;
    closedir(listing);
    return count;
}

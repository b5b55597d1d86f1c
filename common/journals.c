#include "common/journals.h"

#include "common/agent_socket.h"
#include "common/lock.h"
#include "common/run_folder.h"
#include "common/text.h"
#include "common/units.h"

#include <glob.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* With the job's id, so many bits of the start tell two attempts apart. */
#define START_BITS 0xffffff

struct path {
    char text[128];
};

static struct path path_of(struct journal_key key)
{
    struct path path = {""};
    TEXT_APPEND(path.text, JOURNALS_FOLDER "/%" PRId64, key.job_id);
    if (key.start_ms)
        TEXT_APPEND(path.text, "-%" PRId64, key.start_ms);
    TEXT_APPEND(path.text, ".json");
    return path;
}

bool journal_file_write(struct journal_key key, const json_t *object, enum durability durability,
                        struct error *error)
{
    struct path path = path_of(key);
    return safe_file_write("the folder of journals", JOURNALS_FOLDER, basename(path.text), object,
                           durability, error);
}

json_t *journal_file_read(struct journal_key key)
{
    struct path path = path_of(key);
    struct stat status;
    if (stat(path.text, &status) < 0)
        return NULL;
    /* A power cut can leave this of one that did not have to survive it. */
    if (status.st_size == 0) {
        unlink(path.text);
        return NULL;
    }
    json_t *object = json_load_file(path.text, 0, NULL);
    return object ? object : json_null();
}

void journal_file_set_aside(struct journal_key key, struct error *error)
{
    struct path path = path_of(key);
    struct path set_aside = path;
    TEXT_APPEND(set_aside.text, ".bad");
    rename(path.text, set_aside.text);
    error_set(error, "%s is set aside: %s", path.text, error->text);
}

void journal_file_remove(struct journal_key key)
{
    unlink(path_of(key).text);
}

static struct journal_key key_of(const char *path)
{
    char *rest;
    int64_t job_id = strtoll(basename(path), &rest, 10);
    return (struct journal_key){job_id, *rest == '-' ? strtoll(rest + 1, NULL, 10) : 0};
}

static int64_t lock_of(struct journal_key key)
{
    return (key.start_ms & START_BITS) << 32 | (key.job_id & UINT32_MAX);
}

bool journal_claim(struct journal_key key)
{
    return lock_try(LOCK_OF_JOURNAL, lock_of(key));
}

void journal_disclaim(struct journal_key key)
{
    lock_release(LOCK_OF_JOURNAL, lock_of(key));
}

bool journals_find_latest(int64_t job_id, struct journal_key *key)
{
    char pattern[64];
    glob_t files = {0};
    snprintf(pattern, sizeof pattern, JOURNALS_FOLDER "/%" PRId64 "[-.]*json", job_id);
    glob(pattern, 0, NULL, &files);
    *key = (struct journal_key){job_id, UNSET};
    for (size_t i = 0; i < files.gl_pathc; i++)
        key->start_ms = max64(key->start_ms, key_of(files.gl_pathv[i]).start_ms);
    globfree(&files);
    return key->start_ms != UNSET;
}

/* A hook has the job's stderr and its secrets, and the daemon's sandbox hides the job's files. */
static bool awaits_hook(int64_t job_id)
{
    if (agent_socket_find(job_id) != AGENT_HAS_SOCKET)
        return false;
    /* An agent that listens there, and does not own the journal, is of a later attempt. */
    AUTO_CLOSE int fd = agent_socket_connect(job_id);
    return fd < 0;
}

bool journals_visit_orphans(void (*visit)(struct journal_key key, void *context), void *context)
{
    glob_t files = {0};
    bool has_any = false;
    glob(JOURNALS_FOLDER "/*.json", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        struct journal_key key = key_of(files.gl_pathv[i]);
        if (lock_holder(LOCK_OF_JOURNAL, lock_of(key)) || awaits_hook(key.job_id))
            continue;
        has_any = true;
        if (visit)
            visit(key, context);
    }
    globfree(&files);
    return has_any;
}

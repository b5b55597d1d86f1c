#include "agent/listing.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <fts.h>
#include <limits.h>
#include <string.h>

#include "common/text.h"

/* Past either, a file's time stands for its contents. */
#define READ_BYTES_MAX (16 * MIB)
#define READ_FILES_MAX 64
#define SHORT_TEXT_BYTES 4096

/* What programs leave beside their checkpoints. Each is matched against a whole path. */
static const char *const side_files[] = {
    "*.log",
    "*.log.[0-9]",
    "*/events.out.tfevents*",
    "*/wandb/*",
    "*/.nfs*",
    "*.lock",
    "*.pid",
    "*[._-]tmp",
    "*.tmp[./-]*",
    "*.temp",
    "*.part",
    "*.partial",
    "*.incomplete",
    "*-checkpoint-tmp*",
};

struct reading {
    const struct listing_request *request;
    ino_t unfinished_inode;
    struct listing listing;
    uint64_t sum; /* of the files' hashes, as a folder lists them in any order */
    int64_t read_bytes;
    int64_t read_files;
};

static bool take_entry(const FTSENT *entry, file_visitor visit, void *context, struct error *error)
{
    if (entry->fts_level > LISTING_DEPTH_MAX)
        return FAIL(error, "it is more than %d folders deep", LISTING_DEPTH_MAX);
    /* The job may be replacing its files at this moment. */
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR || entry->fts_info == FTS_NS)
        return entry->fts_errno == ENOENT || entry->fts_errno == ESTALE ||
               (entry->fts_errno == EACCES && entry->fts_level > 0) ||
               FAIL(error, "%s", strerror(entry->fts_errno));
    if (entry->fts_info == FTS_F || entry->fts_info == FTS_SL)
        visit(entry->fts_path, entry->fts_statp, context);
    return true;
}

static bool fail_for_size(struct error *error)
{
    return FAIL(error, "it has more than %d entries", LISTING_ENTRIES_MAX);
}

bool listing_walk(const char *path, file_visitor visit, void *context, struct error *error)
{
    /* An SQLite database may long have all of its changes in this file beside it. */
    char log[PATH_MAX] = "";
    TEXT_APPEND(log, "%s-wal", path);
    char *roots[] = {(char *)path, access(log, F_OK) == 0 ? log : NULL, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!tree)
        return FAIL(error, "%m");
    bool is_good = true;
    int64_t count = 0;
    for (const FTSENT *entry; is_good && (entry = fts_read(tree));) {
        count += entry->fts_level > 0 && entry->fts_info != FTS_DP;
        is_good = count <= LISTING_ENTRIES_MAX ? take_entry(entry, visit, context, error)
                                               : fail_for_size(error);
    }
    fts_close(tree);
    return is_good;
}

/* Its digits as one number, so that a later step or a later date gives a higher one. */
static int64_t digits_of(const char *text, size_t length)
{
    int64_t number = 0;
    for (size_t i = 0; i < length && number < FIELD_NUMBER_MAX / 10 - 1; i++)
        if (isdigit((unsigned char)text[i]))
            number = number * 10 + (text[i] - '0');
    return number;
}

static bool hash_contents(const char *path, const struct stat *status, struct reading *reading,
                          uint64_t *state)
{
    static char bytes[READ_BYTES_MAX];
    /* All that an empty file can say is its time. */
    if (reading->request->depth != LIST_CONTENTS || !S_ISREG(status->st_mode) ||
        status->st_size == 0 || reading->read_files == READ_FILES_MAX ||
        reading->read_bytes + status->st_size > READ_BYTES_MAX)
        return false;
    reading->read_files++;
    reading->read_bytes += status->st_size;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    ssize_t length = read(fd, bytes, (size_t)status->st_size);
    if (length != status->st_size)
        return false;
    *state = hash_bytes(*state, bytes, (size_t)length);
    if (length <= SHORT_TEXT_BYTES && !memchr(bytes, '\0', (size_t)length))
        reading->listing.counter =
            max64(reading->listing.counter, digits_of(bytes, (size_t)length));
    return true;
}

bool listing_ends_line(const char *path, int64_t bytes)
{
    char last = '\0';
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW | O_CLOEXEC);
    return bytes > 0 && pread(fd, &last, 1, bytes - 1) == 1 && last == '\n';
}

static bool is_side_file(const char *name)
{
    for (size_t i = 0; i < ARRAY_LENGTH(side_files); i++)
        if (fnmatch(side_files[i], name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static bool is_skipped(const struct listing_request *request, const char *path,
                       const struct stat *status)
{
    for (const struct skipped_file *skip = request->skips;
         skip < request->skips + request->skip_count; skip++)
        if (skip->inode == (int64_t)(status->st_ino % FIELD_NUMBER_MAX) &&
            (skip->log_bytes <= 0 ||
             (status->st_size > skip->log_bytes && listing_ends_line(path, skip->log_bytes))))
            return true;
    return false;
}

static void add_file(const char *path, const struct stat *status, void *context)
{
    struct reading *reading = context;
    struct listing *listing = &reading->listing;
    const struct listing_request *request = reading->request;
    const char *name = path + strnlen(path, strlen(request->path));
    /* A file that the option itself names is the checkpoint, whatever it is called. */
    bool is_in_folder = name[0] == '/' || (name[0] && name[-1] == '/');
    if (is_in_folder && request->depth != LIST_ANY_WRITE && is_side_file(name - (name[0] != '/')))
        return;
    int64_t changed_ms = status->st_mtim.tv_sec * SECOND_MS + status->st_mtim.tv_nsec / 1000000;
    uint64_t state = hash_bytes(hash_bytes(HASH_START, name, strlen(name)), &status->st_size,
                                sizeof status->st_size);
    if (!hash_contents(path, status, reading, &state))
        state = hash_bytes(state, &status->st_mtim, sizeof status->st_mtim);
    reading->sum += state;
    listing->files++;
    listing->bytes =
        min64(FIELD_NUMBER_MAX, listing->bytes + min64(FIELD_NUMBER_MAX, status->st_size));
    listing->counter = max64(listing->counter, digits_of(name, strlen(name)));
    if (status->st_ino == reading->unfinished_inode ||
        (is_in_folder && is_skipped(request, path, status)))
        listing->skipped++;
    else
        listing->changed_ms = max64(listing->changed_ms, changed_ms);
}

bool listing_read(const struct listing_request *request, struct listing *listing,
                  struct error *error)
{
    struct stat unfinished = {0};
    if (request->unfinished)
        lstat(request->unfinished, &unfinished);
    struct reading reading = {request, unfinished.st_ino, {.changed_ms = UNSET}};
    if (!listing_walk(request->path, add_file, &reading, error))
        return false;
    *listing = reading.listing;
    listing->digest = (int64_t)(reading.sum % FIELD_NUMBER_MAX);
    return true;
}

/*
 * Looks at a file or a folder of a job's. These calls can hang and must have no more power than the
 * job's owner, so they are for a process that has a deadline and that identity.
 */
#pragma once

#include "common/records/checkpoint.h"

#include <sys/stat.h>

#define LISTING_ENTRIES_MAX 100000
#define LISTING_DEPTH_MAX 32

typedef void (*file_visitor)(const char *path, const struct stat *status, void *context);

/* Visits all but the folders. Only the path itself may be a link to follow, and it need not exist.
 */
bool listing_walk(const char *path, file_visitor visit, void *context, struct error *error);

#define LISTING_SKIPS_MAX 256

/* A file in the folder whose writes were no save. */
struct skipped_file {
    int64_t inode;
    int64_t log_bytes; /* if above 0, only if it has had lines appended to so many bytes */
};

enum listing_depth {
    LIST_ANY_WRITE, /* any write changes the digest, and no file is opened */
    LIST_SAVES,     /* the same, but for files that are named as logs or as temporary */
    LIST_CONTENTS   /* nor does a small file that is written again as it was */
};

struct listing_request {
    const char *path;
    enum listing_depth depth;
    const char *unfinished; /* the path of a file that was cut off in mid-write, or NULL */
    size_t skip_count;
    struct skipped_file skips[LISTING_SKIPS_MAX];
};

bool listing_read(const struct listing_request *request, struct listing *listing,
                  struct error *error);

/* The inode's time of change, as cp -p and tar give a new file an old time of writing. */
static inline int64_t listing_changed_ms(const struct stat *status)
{
    return status->st_ctim.tv_sec * 1000 + status->st_ctim.tv_nsec / 1000000;
}

/* Does a line of that file end after so many bytes? */
bool listing_ends_line(const char *path, int64_t bytes);

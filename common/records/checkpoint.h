/*
 * What became of a job's checkpoint in this attempt, and where the attempt stands among the slices
 * of a longer run. The plugin writes the first half as the script starts, and the agent the rest.
 */
#pragma once

#include "common/fields.h"
#include "common/options/job_path.h"

/* One look at a file or a folder. Every number is UNSET if the look failed. */
struct listing {
    int64_t digest; /* equal for equal names and contents */
    int64_t files;
    int64_t bytes;
    int64_t counter;    /* the highest number in a name or in a short text file, such as a step's */
    int64_t changed_ms; /* on the file server's clock; UNSET too if there is no file */
    int64_t skipped;    /* logs and unfinished files, which that time leaves out */
};

/* From the job's earlier attempts. */
struct earlier_slices {
    int64_t count;       /* that were resumed, or that requeued themselves */
    int64_t resumes;     /* with the restarts that nothing is known of */
    int64_t retries;     /* also those that progress has given back */
    int64_t idle;        /* the latest slices, in a row, that saved nothing new */
    int64_t last_digest; /* as the attempt before ended, if that is known */
};

enum snapshot_cause {
    SNAPSHOT_NONE,
    SNAPSHOT_TIME,
    SNAPSHOT_MEMORY
};

/* Of --retry-snapshot. */
struct snapshot {
    int64_t was_restored;          /* 1 if it went on from one, 0 if it should have */
    enum snapshot_cause saved_for; /* if it was ended for a new one */
    int64_t bytes;
    int64_t took_ms;
    char failure[300]; /* why it was not restored, or else why none was taken */
};

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a path of members */
#define LISTING_FIELDS(owner, at)                                                      \
    NUMBER_FIELD(owner, at.digest, ANYONE), NUMBER_FIELD(owner, at.files, ANYONE),     \
        NUMBER_FIELD(owner, at.bytes, ANYONE), NUMBER_FIELD(owner, at.counter, OWNER), \
        NUMBER_FIELD(owner, at.changed_ms, ANYONE), NUMBER_FIELD(owner, at.skipped, ANYONE)
#define EARLIER_SLICES_FIELDS(owner, at)                                               \
    NUMBER_FIELD(owner, at.count, ANYONE), NUMBER_FIELD(owner, at.resumes, ANYONE),    \
        NUMBER_FIELD(owner, at.retries, ANYONE), NUMBER_FIELD(owner, at.idle, ANYONE), \
        NUMBER_FIELD(owner, at.last_digest, ANYONE)
/* NOLINTEND(bugprone-macro-parentheses) */

struct checkpoint {
    char path[JOB_PATH_SIZE]; /* of --retry-from, made absolute; "" without that option */
    int64_t site_max_resumes;
    struct earlier_slices earlier;
    struct listing first;

    struct listing last;
    int64_t was_unread;    /* 1 if the script's node never read what was there at first */
    char failure[200];     /* why the last look failed */
    char likely_path[256]; /* without --retry-from: where it seems to save */
    struct snapshot snapshot;
};

extern const struct field checkpoint_fields[];

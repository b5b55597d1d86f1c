/* What became of an attempt's files. agent/files/ writes it. A list has one path on each line. */
#pragma once

#include "common/fields.h"
#include "common/options/options.h"

#define FILE_LIST_SIZE 2048
#define SHOWN_PATH_SIZE 512

struct path_list {
    char paths[FILE_LIST_SIZE]; /* as many as fit */
    int64_t count;
};

/* Why the lists may lack something. */
enum blind_spot {
    BLIND_NOWHERE,
    BLIND_TOO_MANY,
    BLIND_LARGE_FOLDER,
    BLIND_UNWATCHED, /* its node or its agent died, or the file system did not answer */
    BLIND_SPOT_COUNT
};

/* What is wrong with a path of --yields. */
enum lack {
    LACK_NOTHING,
    LACK_MISSING,
    LACK_EMPTY,
    LACK_STALE,
    LACK_COUNT
};

/* The sign that an attempt has built on what an earlier one left. */
enum leftover_sign {
    SIGN_NONE,
    SIGN_NAMED,      /* its output complains of the file */
    SIGN_LOCK,       /* a lock could not be set aside */
    SIGN_CHANGED,    /* a change could not be undone */
    SIGN_NOT_REMADE, /* it has written less than was set aside */
    SIGN_GROWN,
    SIGN_NOT_RENEWED, /* it has kept a file that may be half-written */
    SIGN_NESTED,      /* it has copied a folder into the earlier copy */
    SIGN_SUBMITTED,
    SIGN_BLIND,
    SIGN_CHEAP,
    SIGN_COUNT
};

struct file_changes {
    struct path_list set_aside;
    struct path_list left_changed;
    enum blind_spot blind_spot;
    int64_t has_submitted;             /* 1 if it ran sbatch */
    int64_t bars_rerun;                /* 1 if those kept the site's default from rerunning it */
    char expectations[FILE_LIST_SIZE]; /* of the next attempt: see rules/files/leftovers.h */

    enum leftover_sign sign;
    char leftover[SHOWN_PATH_SIZE];
    int64_t earlier_need_mb; /* with SIGN_CHEAP, one of these two */
    int64_t earlier_elapsed_s;

    int64_t yield_digests[YIELDS_MAX]; /* as the attempt began */
    enum lack lack;
    char lacking[SHOWN_PATH_SIZE];
};

extern const struct field file_changes_fields[];

void path_list_add(struct path_list *list, const char *path);

/* The caller owns the array. */
json_t *path_list_to_json(const struct path_list *list);

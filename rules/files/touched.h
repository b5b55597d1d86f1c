/* The files that an attempt has touched, in the order of their paths. Pure. */
#pragma once

#include "common/file_flags.h"

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

enum fate {
    FATE_NOTHING,
    FATE_STAYS,  /* it is finished */
    FATE_UNSURE, /* it stays, but nothing proves that a rerun is none the worse for it */
    FATE_LEFT,   /* its change cannot be undone */
    /* The rest are steps of the undoing. */
    FATE_MOVE,
    FATE_CUT,
    FATE_REMOVE /* of an empty folder */
};

/* opened_ms and closed_ms are on the steady clock. What is not known is UNSET. */
struct touched_file {
    unsigned flags;
    enum fate fate;
    int64_t inode;
    int64_t found_bytes; /* before the attempt */
    int64_t found_written_ns;
    int64_t opened_ms;
    int64_t closed_ms; /* UNSET while it is open */
    int64_t closed_bytes;
    int64_t bytes; /* now; of a folder, its entries */
    char path[];
};

GTree *touched_new(void);

/* Adds it if it is not there yet. */
struct touched_file *touched_get(GTree *files, const char *path);

/* The entry of the folder that holds it, or NULL. */
struct touched_file *touched_parent(GTree *files, const struct touched_file *file);

/* A folder comes before what it holds. The tree still owns the files. */
GPtrArray *touched_in_order(GTree *files);

/* Makes one run of an attempt and the ones whose snapshot it went on from. */
void touched_add_earlier(GTree *files, GTree *earlier);

/* For the journal: those that have a fate. The caller owns the results. */
json_t *touched_to_json(GTree *files);
GTree *touched_from_json(const json_t *steps); /* NULL for NULL */

static inline bool file_has(const struct touched_file *file, unsigned any_of_flags)
{
    return file->flags & any_of_flags;
}

/* What a path's name says of its file. */
enum file_kind {
    KIND_PLAIN,
    KIND_NO_RESULT, /* a cache, a device, or what we have set aside: never looked at */
    KIND_LOCK,
    KIND_TEMPORARY,
    KIND_LOG
};

enum file_kind file_kind_of(const char *path);

bool path_is_within(const char *path, const char *folder);

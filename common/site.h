/* The site's defaults and ceilings: the words after the plugin's path in plugstack.conf. Pure. */
#pragma once

#include "common/options/options.h"

#define SITE_LINE_SIZE 4096

/* From the most that we do to the least. */
enum site_mode {
    MODE_ON,
    MODE_OBSERVE, /* record, and touch no job or file */
    MODE_OFF,     /* accept the options, and ignore them */
    MODE_COUNT
};

extern const char *const site_mode_names[MODE_COUNT];

/* One of the two, or neither if it is off. */
struct extension_limit {
    int64_t most_ms;
    double percent; /* of the job's own limit */
};

struct site {
    enum site_mode mode;
    bool notices; /* whether a job that asked for nothing gets our lines in its stderr */
    struct options defaults;
    struct guard_amount max_guard;
    int64_t max_jitter_ms;
    int64_t min_start_interval_us; /* 0 if there is none */
    bool rate_is_partitions;       /* the default rate is this partition's own */
    int64_t max_stall_limit_ms;    /* 0 if there is none */
    bool witness;
    bool snapshots;
    int64_t max_retries;
    int64_t max_resumes;
    int64_t max_retry_amounts[RESOURCE_COUNT]; /* 0 where there is none */
    int64_t retries_per_minute;
    struct extension_limit max_extend;
};

void site_init(struct site *site);

/*
 * Applies one KEY=VALUE word. A bad one changes nothing. KEY@PARTITION=VALUE is always checked,
 * and is applied only if that is the partition, which may be NULL.
 */
bool site_set(struct site *site, const char *word, const char *partition, struct error *error);

struct site_word {
    int position; /* from 1 */
    const char *text;
    const char *partition; /* "" if it holds for the whole site */
    const char *mistake;   /* NULL, or what follows the word in a sentence: "is ignored: ..." */
};

typedef void (*site_listener)(const struct site_word *word, void *context);

/*
 * Reads the whole line. A partition's own words win, wherever they stand. listen, which may be
 * NULL, is told of every word.
 */
void site_read(const char *line, const char *partition, struct site *site, site_listener listen,
               void *context);

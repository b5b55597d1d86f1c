/* The table of the options that we add to sbatch, srun and salloc. Pure. */
#pragma once

#include "common/options/auto_size.h"
#include "common/options/guard.h"
#include "common/options/jitter.h"
#include "common/options/rate.h"
#include "common/options/retry.h"
#include "common/options/stall.h"

#define OPTION_VALUE_MAX 255
#define YIELDS_MAX 16
#define FAIL_FAST_MAX 1000

enum option_id {
    OPTION_MEM_GUARD,
    OPTION_START_JITTER,
    OPTION_START_RATE,
    OPTION_STALL_LIMIT,
    OPTION_RETRY,
    OPTION_RETRY_OOM,
    OPTION_RETRY_TIMEOUT,
    OPTION_RETRY_STALL,
    OPTION_RETRY_NETWORK,
    OPTION_RETRY_NODE_FAIL,
    OPTION_RETRY_ERROR,
    OPTION_RETRY_ON,
    OPTION_RETRY_FROM,
    OPTION_RETRY_SNAPSHOT,
    OPTION_YIELDS,
    OPTION_FAIL_FAST,
    OPTION_RETRY_KEY,
    OPTION_AUTO_SIZE,
    OPTION_COUNT
};

/* All zeros is "nothing asked for". */
struct options {
    bool given[OPTION_COUNT];
    char text[OPTION_COUNT][OPTION_VALUE_MAX + 1];
    struct guard_option guard;
    struct jitter_option jitter;
    struct rate_option rate;
    struct stall_option stall;
    struct auto_size_option auto_size;
    int64_t retries;
    int64_t fail_fast;
    struct change changes[OPTION_RETRY_ERROR - OPTION_RETRY];
};

struct option_spec {
    const char *name;
    const char *argument;
    const char *help;
    const char *examples;
    bool (*parse)(enum option_id id, const char *text, struct options *options,
                  struct error *error);
    bool value_optional;
    bool has_path; /* so a space in its value counts */
    bool repeats;  /* a second value adds to the first */
};

extern const struct option_spec option_specs[OPTION_COUNT];

/* -1 if no option has that name. */
int option_find(const char *name);

/* Leaves the options as they were on failure. The error names the option and shows right forms. */
bool options_set(struct options *options, enum option_id id, const char *value,
                 struct error *error);

/* Takes from the fallback each option that is not given yet. */
void options_fill(struct options *options, const struct options *fallback);

void options_unset(struct options *options, enum option_id id);

/* Unsets --retry and all that implies it. */
void options_unset_retries(struct options *options);

/* Each of its options implies --retry. A resume uses no retry, so only --retry=off forbids that. */
bool options_want_retries(const struct options *options);

/* Of a --retry-REASON option. */
const struct change *options_change(const struct options *options, enum option_id id);

/* "mem-guard=80% start-jitter=10s": how options travel in a job's environment. A space in a path
 * has a backslash before it. */
#define OPTIONS_LINE_SIZE ((OPTION_COUNT + 2) * (OPTION_VALUE_MAX + 32))
void options_to_line(const struct options *options, char line[OPTIONS_LINE_SIZE]);

/* Sets every good word of the line, and reports the last bad one. It also takes sbatch's spelling.
 */
bool options_from_line(struct options *options, const char *line, struct error *error);

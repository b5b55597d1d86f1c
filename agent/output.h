/*
 * A job's output files, touched only as its owner and under a deadline: the file system may hang.
 */
#pragma once

#include "common/records/report.h"
#include "common/step_plan.h"
#include "rules/files/leftovers.h"
#include "rules/output/counters.h"

enum scan_depth {
    SCAN_FOR_CRASH,  /* of a job that succeeded */
    SCAN_FOR_MEMORY, /* the same, where a child may have been refused memory, or killed by Slurm */
    SCAN_FOR_CAUSE
};

struct output_search {
    enum scan_depth depth;
    const struct signature *site_signatures;
    const struct leftovers *leftovers;
    const int64_t *usual; /* the sketch of the job's last success; may be NULL */
};

/* Reads the beginning and the end of what this attempt wrote, and sets the report's output. */
bool output_scan(const struct job_files *files, const struct output_search *search,
                 struct report *report, struct error *error);

/* All zeros at first. */
struct output_follower {
    int64_t offsets[2];
    struct counters counters;
};

/* Gives the counters what has been written since the last call. age_ms is the attempt's. */
bool output_follow(const struct job_files *files, int64_t age_ms, struct output_follower *follower,
                   struct error *error);

#define NOTICE_SIZE ((size_t)8192)

/* Adds the text to the job's stderr: through that descriptor, or with -1 to the script's file. */
bool output_append(const struct job_files *files, int stderr_fd, const char *text,
                   struct error *error);

/* Has slurmstepd written that the job is cancelled, as it does before any signal that ends it? */
bool output_has_slurms_notice(const struct job_files *files, int64_t job_id);

/* Renames a separate stdout to FILE.attemptN, and stderr too if asked, before the next attempt. */
bool output_keep(const struct job_files *files, bool keeps_stderr, const struct job_identity *job,
                 struct error *error);

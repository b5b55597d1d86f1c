/* A job's output files, touched only as its owner and under a deadline: the file system may hang.
 */
#pragma once

#include "common/agent_request.h"
#include "common/records/report.h"
#include "rules/verdict/signatures.h"

enum scan_depth {
    SCAN_FOR_CRASH,  /* of a job that succeeded */
    SCAN_FOR_MEMORY, /* the same, where a child may have been refused memory, or killed by Slurm */
    SCAN_FOR_CAUSE   /* which also reads the logs that its processes wrote */
};

/* Reads the beginning and the end of what this attempt wrote, and sets the report's output. */
bool output_scan(const struct agent_request *agent_request, const struct signature *site_signatures,
                 enum scan_depth depth, struct report *report, struct error *error);

#define NOTICE_SIZE ((size_t)6144)

/* Adds the text to the end of the job's stderr, if that is known. */
bool output_append(const struct agent_request *agent_request, const char *text,
                   struct error *error);

/* Renames a separate stdout to FILE.attemptN, and stderr too if asked, before the next attempt. */
bool output_keep(const struct agent_request *agent_request, bool keeps_stderr,
                 const struct job_identity *job, struct error *error);

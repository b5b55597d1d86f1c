/*
 * The envelope in which the records of one attempt on one node are stored and sent: one flat JSON
 * object. A number that was not measured is UNSET, and a text is "". The keys never change.
 */
#pragma once

#include "common/records/action.h"
#include "common/records/evidence.h"
#include "common/records/observation.h"
#include "common/records/policy.h"
#include "common/records/setup.h"
#include "common/records/submission.h"

#define REPORT_FORMAT 1

enum role {
    ROLE_ATTEMPT,     /* the one that speaks for an attempt that has ended */
    ROLE_RUNNING,     /* the attempt has begun, in case its node dies */
    ROLE_NODE_RECORD, /* what another of the job's nodes saw */
    ROLE_PRESUMED,    /* made with no node's word, until a node's own arrives */
    ROLE_COUNT
};

extern const char *const role_names[ROLE_COUNT];

struct report {
    int64_t format;
    int64_t revision; /* of two reports with one key, the higher knows more */
    enum role role;
    int64_t awaits_controller; /* 1 if the daemon is still to ask how the job ended */

    struct job_identity job;
    struct job_request request;
    struct retry_policy policy;
    struct submission submission;
    struct job_setup setup;
    struct job_usage usage;
    struct outcome outcome;
    struct job_output output;
    struct checkpoint checkpoint;
    struct file_changes files;
    struct changes changes;
    struct action action;
    struct observation observed;
};

/* Everything unmeasured. */
void report_init(struct report *report);

/* The caller owns the result. */
json_t *report_to_json(const struct report *report);
bool report_from_json(const json_t *object, struct report *report, struct error *error);

/* Takes out the fields that the viewer may not see. A text that was there becomes WITHHELD. */
void report_withhold(struct report *report, enum audience viewer);

/* A job that has succeeded keeps its command line and its paths to itself. */
void report_forget_private(struct report *report);

/* A pointer to its evidence, good until the end of the enclosing block. */
#define EVIDENCE_OF(report)                                                                 \
    (&(const struct evidence){&(report)->job, &(report)->request, &(report)->usage,         \
                              &(report)->outcome, &(report)->output, &(report)->submission, \
                              &(report)->checkpoint, &(report)->action, &(report)->files})

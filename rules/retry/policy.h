/* Whether an attempt's reason is one to retry, and with what change. Pure. */
#pragma once

#include "common/options/options.h"
#include "common/records/report.h"
#include "rules/verdict/verdict.h"

struct policy {
    struct change change; /* the user's, completed with the reason's defaults */
    int64_t used;         /* retries before this one */
    bool restores;        /* from a snapshot */
    int64_t site_max[RESOURCE_COUNT];
};

/* Is its ending one after which anybody could expect another attempt? */
bool policy_applies(const struct report *report, const struct verdict *verdict,
                    const struct options *options);

/*
 * True if it exited 0, ended after its --signal warning, exited by itself when told to stop, or
 * gave an exit code that --retry-on resumes.
 */
bool policy_ended_on_purpose(const struct report *report);

/* If not, the error says why, to follow "not retried: ". */
bool policy_for(const struct report *report, const struct verdict *verdict,
                const struct options *options, int64_t retries_used, struct policy *policy,
                struct error *why_not);

/* Where the next attempt would run, with the resources as they were. */
bool policy_place(const struct job_request *request, const struct policy *policy,
                  struct next_attempt *next, struct error *why_not);

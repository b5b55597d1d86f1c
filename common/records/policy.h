/* What the job and the site have said about retries. The plugin writes it as the script starts. */
#pragma once

#include "common/fields.h"
#include "common/options/job_key.h"
#include "common/resources.h"

struct retry_policy {
    char retry_key[JOB_KEY_SIZE];
    char key_pattern[JOB_KEY_SIZE]; /* as it was given, if it had letters such as %a */
    char retry_options[3072];       /* as a line of options; "" if it has no retries */
    int64_t retry_is_default;       /* 1 if they are only the site's */
    int64_t free_restarts;          /* earlier ones that used no retry */
    int64_t known_restarts;         /* how many the history has been asked about, and knew */
    char last_hint[32];             /* of the attempt before, if that is known */
    int64_t keeps_output;       /* 1 if a retry must move it aside, as Slurm would truncate it */
    int64_t may_keep_stdout;    /* 1 if it is only the site's JobFileAppend that has it appended */
    int64_t knows_own_excluded; /* 1 if the first attempt is known, and with it the next member */
    char own_excluded[1024];    /* without the nodes that retries have added */
    int64_t site_max_retries;
    int64_t site_max[RESOURCE_COUNT];
    int64_t site_retry_rate;
    int64_t fail_fast;

    /* Of an array's task. The agent adds these: see rules/array/learning.h. */
    int64_t is_given_up;        /* 1 if it is not retried, as that has cured no other task */
    int64_t scout;              /* the task for which its retry waits */
    char cancelled_tasks[2048]; /* as it reached --fail-fast */
};

extern const struct field policy_fields[];

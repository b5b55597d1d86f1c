/*
 * The state of one retry, and the events that move it on. rules/retry/machine.c makes the moves,
 * and slurm/requeue.c carries out the steps that are requests to the controller.
 */
#pragma once

#include "common/records/action.h"
#include "common/records/facts.h"

/* What to do next. Each is safe to repeat after RETRY_LOOK. */
enum retry_step {
    RETRY_LOOK,          /* ask the controller about the job */
    RETRY_PLAN,          /* decide whether and how to run it again */
    RETRY_ALLOW_REQUEUE, /* on a site with JobRequeue=0 */
    RETRY_REQUEUE,
    RETRY_CHANGE,
    RETRY_CONFIRM, /* ask again, as the site's filter may have rewritten the change */
    RETRY_END_JOB, /* the change is refused, and the job must not run without it */
    RETRY_DONE
};

struct retry {
    enum retry_step step;
    int64_t serial; /* of the step, so that an answer to an earlier one is ignored */

    /* These are stored, and are all that is needed to go on from RETRY_LOOK. */
    struct action action;
    int64_t requeues;          /* sent, or about to be */
    int64_t is_slurms_requeue; /* 1 if Slurm had requeued the job by itself */
    char refusal[300];         /* why the change was refused */

    /* What the last look found. */
    int64_t restarts; /* since the attempt */
    enum slurm_state state;
    enum exit_rule exit_rule;
    bool may_requeue;
    bool site_requeues;
    bool site_has_filter;
    bool site_keeps_gres_types;

    int64_t changes_too_late; /* changes that Slurm said came for a job that was not waiting */
    char site_words[200];     /* what the filter said as it accepted the change */
};

enum step_outcome {
    STEP_DONE,
    STEP_REFUSED,
    STEP_WRONG_STATE, /* the job is not in the state that the step is for */
    STEP_UNSAFE,      /* the job has been requeued, but its files are not fit for a rerun */
    STEP_NO_ANSWER    /* the step may or may not have been carried out */
};

struct step_result {
    enum step_outcome outcome;
    struct error words; /* Slurm's, the site's or the plan's. They may come with success too */
};

struct retry_event {
    int64_t serial;
    struct step_result result;
    const struct job_facts *facts; /* after RETRY_LOOK and RETRY_CONFIRM */
    const struct action *plan;     /* after RETRY_PLAN */
};

/* An update of a waiting job. What is 0 or "" is left as it is. */
struct job_change {
    int64_t uid;
    int64_t amounts[RESOURCE_COUNT];
    int64_t mem_per_cpu_mb;
    int64_t mem_per_gpu_mb;
    struct gres_request gres;
    int64_t time_min_s;
    int64_t tasks;
    struct place place;
    bool sets_excluded; /* as "" clears them */
    int64_t begin_ms;
    char dependency[96];
};

/* The resources that have grown and the place that has moved; no nodes and no begin time. */
struct job_change change_for_siblings(int64_t uid, const struct job_request *request,
                                      const struct next_attempt *next);

/* The whole change, to be sent at now_ms. */
struct job_change change_for_retry(int64_t uid, const struct job_request *request,
                                   const struct next_attempt *next, const struct job_facts *facts,
                                   int64_t now_ms);

/* The least time between a change and its begin time. */
int64_t cleanup_allowance_ms(const struct job_request *request, const struct job_facts *facts);

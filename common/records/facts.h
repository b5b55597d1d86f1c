/* What the controller says of a job, as it is at that moment. */
#pragma once

#include "common/records/outcome.h"
#include "common/records/request.h"

/* What Slurm does with a batch job that exits with a given code. */
enum exit_rule {
    EXIT_ENDS_JOB,
    EXIT_REQUEUES, /* RequeueExit */
    EXIT_HOLDS     /* RequeueExitHold */
};

struct job_facts {
    bool exists;
    bool has_started;
    bool is_held;
    bool is_completing;
    bool is_finished;
    bool is_overdue;              /* still running, past its time limit */
    bool ends_as_preempted;       /* however it exits, as its grace time has begun */
    bool may_requeue;             /* the job's own setting */
    bool site_requeues;           /* JobRequeue */
    bool site_has_filter;         /* a job_submit plugin, which may rewrite a change */
    bool site_has_epilog;         /* Epilog or EpilogSlurmctld, which run after ours */
    bool site_keeps_gres_types;   /* an update adds a type beside the old one, which no node has */
    int64_t site_requeue_wait_ms; /* that Slurm imposes on a requeued job */
    int64_t site_sched_interval_ms; /* between two runs of the scheduler, when nothing happens */
    uint8_t site_exit_rules[256];
    bool script_is_file;
    int64_t array_throttle;
    char mail_user[256];
    bool names_job[2]; /* as in struct submission */
    int64_t now_ms;    /* the controller's, in whole seconds; only from controller_find_job() */
    int64_t limit_ms;  /* on the wall clock: when a running job reaches its time limit */
    int64_t submit_ms; /* a requeue sets it anew */
    int64_t begin_ms;  /* before which a waiting job will not start */
    char first_node[NODE_NAME_SIZE];  /* where the script runs, or would */
    char failed_node[NODE_NAME_SIZE]; /* that last died under it, from Slurm 23.02 on */
    struct job_identity job;
    struct job_request request;
    struct outcome outcome;
};

/* Of a job that the controller does not know. */
static inline void facts_init(struct job_facts *facts)
{
    *facts = (struct job_facts){0};
    fields_clear(identity_fields, &facts->job);
    fields_clear(request_fields, &facts->request);
    fields_clear(outcome_fields, &facts->outcome);
}

/* The job that the agent was sent for: its state file, the controller's view of it, and its
 * delivery.
 */
#pragma once

#include "common/config.h"
#include "common/query.h"
#include "slurm/controller.h"

struct job {
    const struct agent_request *agent_request;
    int64_t patient_until_ms;
    int state_fd;
    bool daemon_is_away; /* it gets one deadline, however many revisions follow */
    bool hub_is_away;
    const struct config *config;
    struct report report;
    struct job_facts facts;
    struct agent_answer answer;
    struct error error;
};

/* No failure ends a request: this logs job->error if there is one, and returns its argument. */
bool job_try(struct job *job, bool succeeded);

/* After a request that got no answer: pauses, or returns false if the request's patience is out. */
bool job_waits_for_controller(const struct job *job);

bool job_ask_controller(struct job *job);

/*
 * Reads the state file as it is now into job->report, adds the controller's facts and the edit,
 * which may be NULL, and writes it back.
 */
void job_update(struct job *job, void (*edit)(struct job *job));

/* An edit: fills in the report's key. */
void job_identify(struct job *job);

/* An edit: fills in what a delivered report must have. */
void job_mark_end(struct job *job);

/* Takes the request. NULL if there is no hub, or it is away; the caller owns the answer. */
json_t *job_call_hub(struct job *job, json_t *request);

/* A page of the owner's attempts from the hub, and then one from this node. The caller owns the
 * rows. */
json_t *job_find_attempts(struct job *job, struct query query);

/* Straight to the hub, with that role. False unless the hub has it on disk. */
bool job_send_to_hub(struct job *job, enum role role);

/* To the daemon, or else to the spool. */
bool job_deliver(struct job *job);

/* A job's steps on this node, as the plugin tells of them. */
#pragma once

#include "agent/call.h"
#include "agent/job.h"

void step_begin(struct job *job, const struct call *call);

/* Each of these may take the call, to answer it later. */
void step_add_task(struct job *job, struct call **call);
void step_remove_task(struct job *job, struct call **call);
void step_end(struct job *job, struct call **call);

/* A duty: samples and guards them. */
int64_t steps_tick(struct job *job);

/* For those whose slurmstepd never told of their end. */
void steps_abandon(struct job *job);

/* Does its slurmstepd still exist? */
bool step_is_alive(const struct step *step);

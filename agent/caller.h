/* The hook or the daemon that started this agent, and waits for it until a deadline. */
#pragma once

#include "common/agent_request.h"

/* Call it first: it notes the deadline, and shields the agent from Slurm's signals to the job. */
void caller_init(const struct agent_request *request);

/* Goes on in a process that is no child of the caller and in no job's cgroup. */
void caller_detach(void);

/* How much longer the caller waits; 0 if it has stopped, or was released. */
int64_t caller_time_left_ms(void);

/* Answers, and so lets the caller go on. Later calls do nothing. */
void caller_release(const struct agent_answer *answer);

/* To the caller's log while it waits, and to syslog afterwards. */
void agent_log(const char *line);

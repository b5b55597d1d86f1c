/* Runs our helper programs. What they say goes to slurmd's log. */
#pragma once

#include "common/agent_request.h"

/* From a callback that never runs in a clone, before one that does may call agent_run(). */
void agent_prepare(void);

/*
 * From a callback: waits no longer than the hook may, even if the agent's own file system hangs.
 * Unless the agent answers, nothing in the answer is set.
 */
struct agent_answer agent_run(const struct agent_request *request);

/* The same from one of our threads, which nobody is waiting for. */
struct agent_answer agent_run_in_thread(const struct agent_request *request);

/* In slurmd, as it starts. It has yet to fork into the background, so these use no thread. */
void agent_run_program(const char *path, const char *argument);
void agent_resume_retries(void);

/*
 * Runs retryd-agent, or another of our helper programs, and waits for it until a deadline. A helper
 * that is late is left to finish by itself.
 */
#pragma once

#include "common/agent_request.h"

/* Is told each line that the helper says. */
typedef void (*helper_log)(const char *subject, const char *line);

enum agent_ending {
    AGENT_ANSWERED,
    AGENT_IS_LATE,
    AGENT_FAILED /* it could not be started, or was killed twice */
};

/*
 * Waits until request->deadline_ms. report may be NULL, and job_stderr_fd -1. Unless the agent
 * answers, nothing in the answer is set.
 */
enum agent_ending agent_call(const struct agent_request *request, const json_t *report,
                             int job_stderr_fd, helper_log log, struct agent_answer *answer);

/* Sends an agent for the stored retries, if there are any. config_path is "" for the installed one.
 */
void agent_call_resume(const char *config_path, int64_t deadline_ms, helper_log log);

/* subject begins each line in the log. */
void helper_run(const char *path, const char *argument, const char *subject, int64_t deadline_ms,
                helper_log log);

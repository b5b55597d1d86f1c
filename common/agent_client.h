/*
 * Tells a job's agent something, and starts one if none is listening. Every wait ends at a
 * deadline, even if our programs' own file system hangs. An agent that is late goes on by itself.
 */
#pragma once

#include "common/agent_request.h"

/* Is told each line that a helper says. */
typedef void (*helper_log)(const char *subject, const char *line);

struct agent_call {
    const struct agent_request *request; /* with a deadline that is past, no answer is awaited */
    json_t *attached;                    /* further keys, or NULL */
    int passed_fd;                       /* or -1 */
    bool starts_afresh;                  /* whoever listens is of an earlier attempt */
    helper_log log;
};

enum agent_ending {
    AGENT_ANSWERED,
    AGENT_IS_LATE,
    AGENT_FAILED /* it could not be started, or died twice */
};

/* Unless the agent answers, nothing in the answer is set. */
enum agent_ending agent_call(const struct agent_call *call, struct agent_answer *answer);

/* Starts an agent on each journal that has no living owner. config_path is "" for the installed
 * one. */
void agent_recover(const char *config_path, int64_t deadline_ms, helper_log log);

/* Runs another of our programs in the same way. subject begins each line in the log. */
void helper_run(const char *path, const char *argument, const char *subject, int64_t deadline_ms,
                helper_log log);

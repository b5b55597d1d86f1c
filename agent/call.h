/* One request of a hook or of the daemon, whose sender waits for the answer until a deadline. */
#pragma once

#include "common/agent_request.h"

struct call {
    struct agent_request request;
    json_t *message; /* with the keys that were attached to it */
    int fd;
    int passed_fd; /* or -1 */
};

/* Takes over the socket that the agent was started with. False if there is none. */
bool calls_begin(void);

/* The next call, or NULL if none has come by that steady time. */
struct call *calls_next(int64_t until_ms);

/* Is this still the agent that the job's hooks would reach? */
bool calls_still_come(int64_t job_id);

/* Leaves those to the job's next agent. */
void calls_stop(int64_t job_id);

/* Lets the sender go on, and frees the call. Does nothing for NULL. answer may be NULL. */
void call_answer(struct call **call, const struct agent_answer *answer);

/* 0 for NULL, and once the sender has stopped waiting. */
int64_t call_time_left_ms(const struct call *call);

/* To the sender's log while it waits, and otherwise to syslog. */
void call_log(const struct call *call, int64_t job_id, const char *line);

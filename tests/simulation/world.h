/*
 * One job on one node, with the agent's real loop, rules, journal and history inside a model of all
 * else. The model's functions have the names of those that they replace, and are linked first.
 */
#pragma once

#include "agent/call.h"
#include "common/records/facts.h"
#include "common/text.h"

#define FIRST_MEM_MB 100
#define FIRST_LIMIT_S 60
#define OWNER 1000

/* What is left to go wrong in this story. */
struct faults {
    int kills;
    int outages;
    int cancels;
    int late_reports;
};

struct slurm_job {
    int64_t id;
    enum slurm_state state;
    bool is_completing;
    bool was_cancelled;
    int64_t restarts;
    int64_t mem_mb;
    int64_t limit_s;
    int64_t submit_ms;
    int64_t begin_ms;
    int64_t start_ms;
    int64_t exit_code;
    int64_t silent_until_ms; /* the controller answers nobody before then */
};

extern int64_t now_ms;
extern pid_t living_stepd; /* or 0 */
extern struct faults faults;
extern struct slurm_job slurm_job;

/* main.c */
int64_t random_below(int64_t limit);
bool one_in(int64_t count);
void require(bool holds, const char *what);
void trace(const char *format, ...) PRINTF_LIKE(1);

/* node.c. Comes before and after all that an agent does to the world. False once it is dead. */
bool agent_acts(void);
/* As the plugin or the epilog does. False if no agent has answered in the hook's time. */
bool hook_call(struct agent_request request, json_t *attached, bool starts_afresh,
               struct agent_answer *answer);
/* Lets the agents work until then, or until the job is no longer in that state. */
void node_run(int64_t until_ms, enum slurm_state state);
/* As the daemon does now and then. */
void node_recover(void);
/* Waits for the last agent, and then reboots. False if an agent or a journal is left even so. */
bool node_empties(void);

/* controller.c */
void owner_may_cancel(void);

/* history.c. Delivers the reports that were late, and returns the job's rows, newest first. */
json_t *history_of_job(void);

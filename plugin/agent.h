/* A step's line to its job's agent. What the agent says goes to slurmd's log. */
#pragma once

#include "common/agent_request.h"
#include "plugin/launch.h"

/* Once the launch has been read, before any of the others. */
void agent_introduce(spank_t spank, const struct launch *launch);

/*
 * Each of these waits no longer than the hook may. Unless the agent answers, nothing in the answer
 * is set. An agent that has died is replaced, and the new one is told of the step again.
 */
struct agent_answer agent_ask(const struct question *question);
struct agent_answer agent_begin_step(const struct step_plan *plan, const struct job_files *files,
                                     const struct report *description, int page_fd);
void agent_begin_task(pid_t pid);

/* status is UNSET, and nothing is waited for, unless this task is the step's last. */
void agent_end_task(pid_t pid, int64_t status);
void agent_end_step(int64_t status, bool had_no_task);

/* An empty question, to be filled in. */
struct question agent_question(void);

/* On each node of a job that has ended. While this waits, Slurm keeps the job COMPLETING. */
void agent_tell_epilog(spank_t spank, int argc, char **argv);

/* As slurmd starts, which it also does after a reboot and, from 23.11 on, a reconfigure. */
void agent_start_slurmd(int argc, char **argv);

/*
 * The end of an attempt: its report, its retry, and the last lines of its stderr. Each of these
 * takes the job's lock, and goes on from wherever an earlier agent stopped.
 */
#pragma once

#include "agent/job.h"

/* The script, or a bare srun's step, has ended, and the controller has not heard yet. */
void ending_close(struct job *job);

/* On each node of a job that has ended. While this waits, Slurm keeps the job COMPLETING. */
void ending_epilog(struct job *job);

/* For each stored retry that no agent is working on and no epilog will come for. */
void ending_resume(struct job *job);

/* On the hub, for the attempt in AGENT_REPORT_VARIABLE, whose node has died. */
void ending_node_failure(struct job *job);

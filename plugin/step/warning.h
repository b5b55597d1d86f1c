/*
 * A batch job's --signal. For a job with --retry-from, sbatch has taken it from Slurm, and we send
 * it. That holds under any mode, as nobody else will.
 */
#pragma once

#include "common/records/report.h"
#include "plugin/task/task_page.h"

/* Before the notes are taken out of the environment. */
void warning_read(spank_t spank);

void warning_describe(struct report *report);

/* Starts a thread, if the warning is ours to send. page may be NULL, or must outlive the step. */
void warning_arm(const struct agent_request *job, const struct task_page *page);

/* The script has ended. */
void warning_cancel(void);

/* Brings together what is known of an attempt that has ended, and judges it. */
#pragma once

#include "agent/job.h"

/* For a job whose script has told no agent where it writes. Asks the controller. */
void evidence_find_outputs(struct job *job);

/* Adds job->facts, the other nodes' records and the job's output to the report. Safe to repeat. */
void evidence_gather(struct job *job);

/* Sets job->verdict. */
void evidence_judge(struct job *job);

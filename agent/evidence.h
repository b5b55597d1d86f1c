/* Brings together what is known of an attempt that has ended, and judges it. */
#pragma once

#include "agent/job.h"

/* Adds job->facts, the other nodes' records and the job's output to the report. Safe to repeat. */
void evidence_gather(struct job *job);

/* Sets job->verdict. */
void evidence_judge(struct job *job);

/*
 * Follows the files of a batch job that may be retried, and sets them aside before its next
 * attempt. docs/retries.md has the rules.
 */
#pragma once

#include "agent/job.h"

/* Before the script starts, or as a new agent takes it over. */
void tracker_begin(struct job *job, bool has_witness, bool is_first_agent);

/* At a sample of the script's step. is_asleep says that no process has run since the last. */
void tracker_sample(struct job *job, bool is_asleep);

/* The job is being told to end. What it closes from now on is not finished. */
void tracker_note_stop(struct job *job);

/* As the script's step closes: looks at --yields, and at what earlier attempts had left. */
void tracker_check(struct job *job);

/*
 * What it is known to have touched since its clean start; NULL if track of that was lost. Where the
 * kernel keeps no record, *folder_before is the working folder as the attempt began, or else NULL.
 */
GTree *tracker_list_for_snapshot(struct job *job, GTree **folder_before);

/* For a retry that is planned. False if it is the site's, and its results could differ. */
bool tracker_plan(struct job *job, const struct next_attempt *next, struct error *why_not);

/* Once the job has been requeued and has ended. False likewise. */
bool tracker_undo(struct job *job, struct error *why_not);

/* As the job leaves the node. */
void tracker_end(struct job *job);

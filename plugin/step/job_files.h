/*
 * The checkpoint of --retry-from, and the files that --stall-limit goes by, of a batch job. Agents
 * look at them, from a thread of their own: a file system that hangs holds up nothing else.
 */
#pragma once

#include "plugin/request.h"
#include "plugin/task/task_page.h"

/* Works out the paths. An option whose path cannot be is dropped, with a notice. */
void job_files_resolve(spank_t spank, const struct launch *launch, struct request *request,
                       const struct agent_request *job);

/* Takes the first look at the checkpoint, if there is one. The state file must exist by now. */
bool job_files_begin(const struct task_page *page);

/* Its path, and what that look found. */
void job_files_describe(struct checkpoint *checkpoint);

/* The last part of that path; "" if there is none. */
const char *job_files_checkpoint_name(void);

/* Was anything there as the script began? Also true if that could not be seen. */
bool job_files_has_checkpoint(void);

/* After each sample: starts the looks, and adds what they have found. */
void job_files_record(struct job_usage *usage);

/* For how long nothing that --stall-limit watches is known to have changed. */
int64_t job_files_still_ms(bool is_paused);

void job_files_end(void);

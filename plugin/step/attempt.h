/* A batch job's place among its attempts: what it learns from the earlier ones, and is told. */
#pragma once

#include "common/agent_request.h"
#include "plugin/precedence.h"

struct attempt_start {
    int64_t submission;
    struct agent_answer history;
    struct warning warning;
    bool has_checkpoint; /* or it could not be looked at */
    bool takes_snapshots;
    bool has_snapshot;       /* which is restored in place of the script */
    bool site_appends;       /* JobFileAppend */
    bool made_output_append; /* where Slurm would have truncated it */
};

/* Before the notes are taken out of the environment. */
void attempt_read_warning(spank_t spank, struct warning *warning);

/* Has the agent read the earlier attempts, if they matter. */
void attempt_ask(spank_t spank, const struct request *request, struct question *question);

/* Before Slurm opens the output. Scales a guard that is a size by how much the job has grown. */
void attempt_prepare(spank_t spank, const struct launch *launch, struct request *request,
                     struct attempt_start *start);

/* What the agent needs to retry it, and what `retryd retry` needs to submit it again. */
void attempt_describe(spank_t spank, const struct launch *launch, const struct request *request,
                      const struct attempt_start *start, struct report *report);

/* In the task of a job that has retries, before anything else is written to its output. */
void attempt_begin(spank_t spank, const struct launch *launch, const struct request *request,
                   const struct attempt_start *start, const struct task_page *page);

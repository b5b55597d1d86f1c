/* Where a job, or each task of an array, stands now. One request. */
#pragma once

#include "common/records/outcome.h"
#include "slurm/rows.h"

struct queue_entry {
    int64_t job_id;
    int64_t member; /* the task or the component, or UNSET */
    int64_t count;  /* above 1 for a run of tasks that have never started, from member on */
    int64_t uid;
    int64_t restart_count;
    enum slurm_state state;
    bool has_started; /* since it was last queued */
    bool is_held;
    bool is_dependent;
    bool is_completing;
    char hold_cause[96]; /* follows "held": "by its owner" */
    int64_t begin_ms;    /* before which it will not start */
    char nodes[128];
};

/* Rows of struct queue_entry; none, if the controller does not know the job. */
bool queue_read(int64_t job_id, struct rows *entries, struct error *error);

void queue_sort_by_member(struct rows *entries);

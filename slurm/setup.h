/* What slurm.conf and the files beside it say. These ask nothing of the controller. */
#pragma once

#include "common/plugstack.h"

struct slurm_setup {
    char cluster[128];
    int64_t min_job_age_s; /* how long the controller remembers a job that has ended; 0 for ever */
    /* The rest is for `retryd check`. A timeout of 0 is none. */
    bool allocates_memory;
    bool has_task_cgroup;
    bool constrains_memory; /* ConstrainRAMSpace */
    bool tracks_by_cgroup;
    bool polls_memory; /* OverMemoryKill */
    bool requeues;     /* JobRequeue */
    bool has_filter;
    bool enforces_limits;
    bool uses_munge;
    int64_t unkillable_timeout_s;
    int64_t epilog_timeout_s;
    char requeue_exit[128];
    char requeue_exit_hold[128];
};

bool setup_read(struct slurm_setup *setup, struct error *error);

bool setup_read_plugstack(struct plugstack_line *line, struct error *error);

/* The site's settings for that partition, as they are now; the defaults if they cannot be read. */
void setup_read_site(const char *partition, struct site *site);

bool setup_is_switched_off(const char *partition);

/* Of a file beside slurm.conf. Only within call_slurm(), as on a configless host it is in memory.
 */
const char *setup_path_of(char *name);

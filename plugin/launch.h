/* What Slurm says about the step that this slurmstepd is launching. */
#pragma once

#include "common/owner.h"
#include "common/records/report.h"
#include "common/secrets.h"

#include <slurm/spank.h>

struct launch {
    int64_t job_id;
    int64_t step_id;
    char step_name[16];
    bool is_batch;
    bool is_cron;                 /* the script of a scrontab entry */
    struct submission submission; /* what its script shows */
    char named_files[1024];
    struct secrets secrets; /* of a step that ends its job */
    bool is_extern;
    bool is_sole_step; /* a bare srun: the job ends with it */
    bool is_heterogeneous;
    char partition[PLACE_NAME_SIZE];
    int64_t job_node_count;
    int64_t node_count;
    int64_t node_index;
    int64_t task_count; /* that slurmstepd starts here */

    /* This node's share. For a batch script, tasks is how many the job has here. */
    int64_t job_mem_mb;
    int64_t step_mem_mb;
    int64_t cpus;
    int64_t tasks;
};

void launch_read(spank_t spank, struct launch *launch);

/* Is this step's end on this node the job's end? */
bool launch_ends_job(const struct launch *launch);

/* A variable of the job's environment, as valid UTF-8. */
void launch_read_text(spank_t spank, const char *name, char *text, size_t size);

/* Fills in who and what the job is, for when the controller cannot be asked. */
void launch_describe(spank_t spank, const struct launch *launch, struct report *report);

/* The groups must come cleared. */
void launch_read_owner(spank_t spank, struct owner *owner);

/* An item of type uint32_t, or UNSET. */
int64_t launch_item(spank_t spank, spank_item_t item);

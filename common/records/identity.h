/* Which attempt of which job a report is about. The plugin writes it as the job starts. */
#pragma once

#include "common/fields.h"

#define JOB_NAME_SIZE 1025
#define NODE_NAME_SIZE 128

struct job_identity {
    /* These four are a report's key. The start tells apart jobs whose ids wrapped or were reset. */
    char cluster[128];
    int64_t job_id;
    char node[NODE_NAME_SIZE];
    int64_t start_ms;

    int64_t batch;     /* 1 if the batch script ran on this node */
    int64_t sole_step; /* 1 for a bare srun on one node, whose job begins and ends with its step */
    int64_t is_cron;   /* 1 for a run of a scrontab entry, which Slurm counts as a restart */
    int64_t restart_count;
    int64_t array_job_id;
    int64_t array_task_id;
    int64_t het_job_id;
    int64_t het_offset;
    int64_t uid;
    char name[JOB_NAME_SIZE];
};

extern const struct field identity_fields[];

/* As users name it: 4242, 4242_7 or 4242+1. */
struct label job_label(const struct job_identity *job);

/* The id that all tasks of its array share; or its own, if it is in none. */
int64_t array_or_job_id(const struct job_identity *job);

/* 1 for the first, and for each run of a scrontab entry. */
int64_t attempt_number(const struct job_identity *job);

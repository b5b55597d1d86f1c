/*
 * The evidence about one attempt of a job on one node: plain facts, no judgement. A number that
 * was not measured is UNSET, and a text is "". The member names are the JSON keys of the socket,
 * the spool and the store, so they never change.
 */
#pragma once

#include "common/fields.h"

#define REPORT_FORMAT 1
#define JOB_NAME_SIZE 1025

struct report {
    int64_t format;

    /* The key. The start tells apart jobs whose ids wrapped or were reset. */
    char cluster[128];
    int64_t job_id;
    char node[128];
    int64_t start_ms;
    /* Of two reports with one key, the higher revision knows more. */
    int64_t revision;

    int64_t batch; /* 1 if the batch script ran on this node */
    int64_t restart_count;
    int64_t array_job_id;
    int64_t array_task_id;
    int64_t het_job_id;
    int64_t het_offset;
    int64_t uid;
    char name[JOB_NAME_SIZE];

    /* What the job had. Memory and CPUs are this node's share. */
    char nodes[2048];
    char partition[128];
    int64_t mem_mb;
    int64_t mem_per_cpu_mb;
    int64_t cpus;
    int64_t time_limit_s;

    /* What it asked of us. */
    char guard_mode[16];
    int64_t guard_mb;
    int64_t guard_fixed; /* 1 if given as a size, which a larger --mem would not raise */
    int64_t jitter_ms;

    /* How it ended. */
    int64_t end_ms;
    int64_t elapsed_s;
    int64_t exit_code;
    int64_t signal;
    char slurm_state[32]; /* the controller's word; RUNNING if the job ended by itself */
    char stopped_by[16];  /* the option of ours that stopped it */

    /* Memory, without page cache. */
    int64_t memory_kb; /* now, summed over the steps that are running */
    int64_t peak_kb;
    int64_t process_peak_kb; /* of the largest single process */
    int64_t oom_kills;
    char oom_step[16];       /* where the first kill was */
    int64_t oom_step_mem_mb; /* what that step had */

    /* The line of its output that says most about its end. */
    char output_kind[24];
    char output_source[48];
    char output_line[200];
    int64_t output_lines_after;
    int64_t output_asked_kb;
};

/* Everything unmeasured. */
void report_init(struct report *report);

/* The caller owns the result. */
json_t *report_to_json(const struct report *report);
bool report_from_json(const json_t *object, struct report *report, struct error *error);

/* As users name it: 4242, 4242_7 or 4242+1. */
struct label report_job_label(const struct report *report);

/*
 * The evidence about one attempt of a job on one node: plain facts, no judgement. A number that
 * was not measured is UNSET, and a text is "". The member names are the JSON keys of the socket,
 * the spool and the store, so they never change.
 */
#pragma once

#include "common/fields.h"
#include "common/timeline.h"

#define REPORT_FORMAT 1
#define JOB_NAME_SIZE 1025

/* What a job has done since it last made progress. since_ms is on the node's steady clock. */
struct quiet_spell {
    int64_t since_ms;
    int64_t cpu_ms;
    int64_t read_bytes;
    int64_t written_bytes;
};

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
    int64_t cpus_per_task;
    int64_t node_count;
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
    char slurm_state[32];       /* the controller's word; RUNNING if the job ended by itself */
    char stopped_by[16];        /* the option of ours that stopped it */
    int64_t preempted;          /* 1 if it had been told to make way */
    int64_t slurm_polls_memory; /* 1 if the site has OverMemoryKill */

    /* Its progress. */
    struct timeline timeline;
    struct quiet_spell quiet;
    int64_t stalled_s; /* the --stall-limit that it, or a step, reached */
    char waiting_on[300];

    /* Memory, without page cache. */
    int64_t memory_kb; /* now, summed over the steps that are running */
    int64_t peak_kb;
    int64_t process_peak_kb; /* of the largest single process */
    int64_t peak_shared_kb;
    int64_t heap_limit_mb; /* given to a JVM or Node; 0 if one ran without */
    int64_t oom_kills;
    int64_t oom_at_limit;    /* 0 if it was the node, not the job, that had no more */
    char oom_step[16];       /* where the first kill was */
    int64_t oom_step_mem_mb; /* what that step had */

    /* From the kernel's witness, if it was watching: see struct witness_entry. */
    int64_t refusals;
    int64_t refusal_failures;
    int64_t refusal_deaths;
    int64_t refused_kb;
    char refused_program[16];

    /* The line of its output that says most about its end. */
    char output_kind[24];
    char output_source[48];
    char output_line[200];
    char output_advice[200];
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

/*
 * The evidence about one attempt of a job on one node: plain facts, no judgement. A number that
 * was not measured is UNSET, and a text is "". The member names are the JSON keys of the socket,
 * the spool and the store, so they never change.
 */
#pragma once

#include "common/fields.h"
#include "common/options/guard.h"
#include "common/options/retry.h"
#include "common/records/timeline.h"

#define REPORT_FORMAT 1
#define JOB_NAME_SIZE 1025

/* What a job has done since it last made progress. since_ms is on the node's steady clock. */
struct idle_period {
    int64_t since_ms;
    int64_t cpu_ms;
    int64_t read_bytes;
    int64_t written_bytes;
};

/* Where a job may run. */
struct place {
    char partition[PLACE_NAME_SIZE];
    char qos[PLACE_NAME_SIZE];
    char constraint[512];
    char excluded[1024];
};

struct next_attempt {
    int64_t amounts[RESOURCE_COUNT]; /* memory is for each node; 0 where the job has no limit */
    int64_t mem_per_cpu_mb;
    struct place place;
    int64_t avoids_node; /* 1 if the place now excludes the node that it went wrong on */
    int64_t delay_ms;
};

#define ACTION_PLANNED "planned"
#define ACTION_REQUEUED "requeued" /* but not changed yet */
#define ACTION_RETRIED "retried"
#define ACTION_STOPPED "stopped"

/* What --retry did after the attempt. The state is "" if it had nothing to do. */
struct action {
    char state[16];
    char text[400];
    int64_t at_time_limit;   /* 1 if the requeue stood in for Slurm's time limit */
    int64_t raises_siblings; /* 1 if the array's waiting tasks are to learn from this one */
    struct next_attempt next;
};

bool action_has_requeued(const struct action *action);

/* A report with no role is the one that speaks for an attempt that has ended. */
#define ROLE_RUNNING "running"   /* the attempt has begun, in case its node dies */
#define ROLE_NODE_RECORD "part"  /* what another of the job's nodes saw */
#define ROLE_PRESUMED "presumed" /* made with no node's word, until a node's own arrives */

struct report {
    int64_t format;

    /* The key. The start tells apart jobs whose ids wrapped or were reset. */
    char cluster[128];
    int64_t job_id;
    char node[128];
    int64_t start_ms;
    /* Of two reports with one key, the higher revision knows more. */
    int64_t revision;
    char role[16];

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
    struct place place;
    char required_nodes[128];
    char account[128];
    char reservation[128];
    char gres_per_node[128];
    char gres_per_job[128];
    int64_t association_id;
    int64_t tasks;
    int64_t mem_per_gpu; /* 1 if that is how it asked for memory */
    int64_t mem_mb;
    int64_t mem_per_cpu_mb;
    int64_t cpus;
    int64_t cpus_per_task;
    int64_t node_count;
    int64_t time_limit_s;

    /* What it asked of us. */
    char guard_mode[16];
    char guard_flags[24]; /* as they follow the mode: ",per-task" */
    int64_t guard_mb;
    int64_t guard_fixed;  /* 1 if given as a size, which a larger --mem would not raise */
    int64_t first_mem_mb; /* as submitted: what such a size is a share of */
    int64_t jitter_ms;
    char retry_key[256];
    char retry_options[3072];   /* as a line of options; "" if it has no retries */
    int64_t retry_is_default;   /* 1 if they are only the site's */
    int64_t preemptions;        /* earlier restarts that used no retry */
    int64_t knows_own_excluded; /* 1 if the first attempt is known, and with it the next member */
    char own_excluded[1024];    /* without the nodes that retries have added */
    int64_t site_max_retries;
    int64_t site_max[RESOURCE_COUNT];
    int64_t site_retry_rate;
    struct action action;

    /* How it was submitted. */
    int64_t submission;        /* a random number that its attempts share */
    char submit_command[2048]; /* sbatch's arguments, as a JSON array */
    char submit_dir[1024];
    int64_t script_is_file;
    int64_t script_words; /* the script and its arguments */
    char output_paths[2][1024];

    /* How it ended. */
    int64_t end_ms;
    int64_t elapsed_s;
    int64_t exit_code;
    int64_t signal;
    char slurm_state[32];       /* the controller's word; RUNNING if the job ended by itself */
    char stopped_by[16];        /* the option of ours that stopped it */
    int64_t preempted;          /* 1 if it had been told to make way */
    char failed_node[128];      /* that died under it */
    char cause_node[128];       /* where the first cause was, if not on this node */
    int64_t cause_ms;           /* when the first process was lost for memory */
    int64_t slurm_polls_memory; /* 1 if the site has OverMemoryKill */

    /* Its progress. */
    struct timeline timeline;
    struct idle_period quiet;
    int64_t progress_ms; /* on the wall clock, under --stall-limit: its last progress */
    int64_t checked_ms;  /* and when that was last looked at */
    int64_t stalled_s;   /* the --stall-limit that it, or a step, reached */
    char waiting_on[300];

    /* Memory, without page cache. */
    int64_t memory_kb; /* now, summed over the steps that are running */
    int64_t peak_kb;
    int64_t process_peak_kb;   /* of the largest single process */
    int64_t process_capped_kb; /* the most that one had of what its guard counts, touched or not */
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
/* Writes it over an object that it was read from, whose unknown keys stay. */
void report_update_json(const struct report *report, json_t *object);
bool report_from_json(const json_t *object, struct report *report, struct error *error);

bool report_has_role(const struct report *report, const char *role);

/* The node where it went wrong, as far as is known. */
const char *report_blamed_node(const struct report *report);

/* Its --mem-guard, with another size. */
struct guard_text report_guard_text(const struct report *report, int64_t size_mb);

/* As users name it: 4242, 4242_7 or 4242+1. */
struct label report_job_label(const struct report *report);

/* What became of the job after this attempt; "" if it had no retries. */
void action_sentence(const struct report *report, char *text, size_t size);

struct next_attempt next_attempt_unchanged(const struct report *report);

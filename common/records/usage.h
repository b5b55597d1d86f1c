/* What the job did on its node. The sampler writes it, and rules/merge.c joins several nodes'. */
#pragma once

#include "common/records/gpu.h"
#include "common/records/timeline.h"

#define USAGE_LOGS 3
#define LOG_PATH_SIZE 512
#define PROCESS_NOTES_SIZE 300

/* What a job has done since it last made progress. since_ms is on the node's steady clock. */
struct idle_period {
    int64_t since_ms;
    int64_t cpu_ms;
    int64_t read_bytes;
    int64_t written_bytes;
    int64_t gpu_busy_ms; /* the job's total as the period began */
};

struct job_usage {
    /* Its progress. */
    struct timeline timeline;
    struct idle_period quiet;
    int64_t progress_ms;             /* on the wall clock, under --stall-limit: its last progress */
    int64_t checked_ms;              /* and when that was last looked at */
    int64_t stalled_s;               /* the --stall-limit that it, or a step, reached */
    int64_t step_end_ms;             /* on the wall clock: when an srun step last ended */
    int64_t written_ms;              /* and when any process last wrote anything */
    int64_t checkpoint_ms;           /* and when the path of --retry-from last changed */
    int64_t start_wait_ms;           /* of an array's task: how long it first waited for I/O */
    char progress_line[160];         /* of its output, the last that counts its work */
    int64_t needed_s;                /* the run time that this count is on course for */
    int64_t is_stuck;                /* 1 if the count has stopped, and its output with it */
    char being_saved[LOG_PATH_SIZE]; /* a checkpoint that was half written at the last sample */
    char still_signs[80];            /* what --stall-limit went by, unless that was CPU and I/O */
    char waiting_on[PROCESS_NOTES_SIZE];
    char busy[PROCESS_NOTES_SIZE];
    char stopped_by[16]; /* the option of ours that stopped it */

    /* Memory, without page cache. */
    int64_t memory_kb; /* now, summed over the steps that are running */
    int64_t peak_kb;
    int64_t process_peak_kb;   /* of the largest single process */
    int64_t process_capped_kb; /* the most that one had of what its guard counts, touched or not */
    int64_t
        uncovered_kb; /* at the last look: reserved, untouched, and not allowed for in a limit */
    int64_t peak_shared_kb;
    int64_t peak_mapped_kb; /* of files, which the other peaks leave out */
    int64_t heap_limit_mb;  /* given to a JVM or Node; 0 if one ran without */
    int64_t oom_kills;
    int64_t oom_at_limit;            /* 0 if it was the node, not the job, that had no more */
    char oom_step[16];               /* where the first kill was */
    int64_t oom_step_mem_mb;         /* what that step had */
    char cause_node[NODE_NAME_SIZE]; /* where the first cause was, if not on this node */
    int64_t cause_ms;                /* when the first process was lost for memory */

    /* From the kernel's witness, if it was watching: see struct witness_entry. */
    int64_t refusals;
    int64_t refusal_failures;
    int64_t refusal_deaths;
    int64_t crowded_deaths;
    int64_t refused_kb;
    char refused_program[16];
    char own_limit[4]; /* "-v" or "-d", if a ulimit that does not follow from --mem refused it */
    int64_t own_limit_kb;
    char killed_program[16];
    int64_t bad_exits;
    int64_t crash_signal;
    char crashed_program[16];

    struct gpu_usage gpu;

    /* The first srun step that failed. */
    char failed_step[16];
    char failed_step_program[64];
    int64_t failed_step_exit_code;
    int64_t failed_step_signal;
    int64_t has_killed_step; /* 1 if any died of SIGKILL, which alone is no failure */

    /* The lowest ulimits that any process had, and the largest stack. */
    int64_t max_processes;
    int64_t max_open_files;
    int64_t max_file_kb;
    int64_t stack_kb;
    /* Files beside its own output that it wrote messages to, the latest first. Only until it ends.
     */
    char logs[USAGE_LOGS][LOG_PATH_SIZE];
};

extern const struct field usage_fields[];

/* Adds to waiting_on or busy what is not there yet, if it fits whole. */
void process_notes_add(char notes[PROCESS_NOTES_SIZE], const char *note);

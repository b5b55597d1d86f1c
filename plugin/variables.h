/* The environment variables that we own, and access to a job's environment on its node. */
#pragma once

#include "common/options/options.h"

#include <slurm/slurm_version.h>
#include <slurm/spank.h>

/* From SLURM_JOB_END_TIME, which is set as each task starts. */
#define TASKS_KNOW_TIME_LIMIT (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(23, 2, 0))

/* Before, sbatch set VAR_OPEN_MODE in its own environment, which --export-file then emptied. */
#define CONTROLLER_SETS_OPEN_MODE (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(24, 5, 0))
#define VAR_OPEN_MODE "SLURM_OPEN_MODE"

#define VAR_MEM_LIMIT "RETRYD_MEM_LIMIT_MB"
#define VAR_MEM_BUDGET "RETRYD_MEM_BUDGET_MB"
#define VAR_MEM_BUDGET_PER_CPU "RETRYD_MEM_BUDGET_PER_CPU_MB"
#define VAR_JITTER "RETRYD_JITTER_MS"
#define VAR_ATTEMPT "RETRYD_ATTEMPT"
#define VAR_LAST_REASON "RETRYD_LAST_REASON"

/* Options for whatever makes an allocation. That job does not inherit it. */
#define VAR_OPTIONS "RETRYD_OPTIONS"
#define VAR_RESTART_COUNT "SLURM_RESTART_COUNT"

/* What a job is told. NULL ends the list. */
extern const char *const job_variables[];

/*
 * Notes from the client to the node. Slurm passes names with this prefix on whatever --export
 * says. The owner can forge any of them, so none may give more than an option could.
 */
#define NOTE_PREFIX "SLURM_SPANK_"
/* The allocation's options, which its steps inherit. */
#define NOTE_OPTIONS NOTE_PREFIX "RETRYD_OPTIONS"
/* The job that NOTE_OPTIONS belongs to, once that job has started. */
#define NOTE_JOB NOTE_PREFIX "RETRYD_JOB"
/* Which of them are only the site's defaults: a bit for each option. */
#define NOTE_DEFAULTS NOTE_PREFIX "RETRYD_DEFAULTS"
/* The MiB that the job asked for, or 0, where Slurm allocates no memory. */
#define NOTE_JOB_MEMORY NOTE_PREFIX "RETRYD_JOB_MEMORY"
/* The seconds of --time, or 0 for none, beside --time-min. The controller forgets them. */
#define NOTE_ASKED_TIME NOTE_PREFIX "RETRYD_ASKED_TIME"
/* The value of --signal, which the controller tells nobody. */
#define NOTE_WARNING NOTE_PREFIX "RETRYD_WARNING"
/* Slurm was told not to send that signal before the time limit, so the node must. */
#define NOTE_SENDS_WARNING NOTE_PREFIX "RETRYD_SENDS_WARNING"
/* The value of --chdir, where our options' relative paths then begin. */
#define NOTE_WORK_DIR NOTE_PREFIX "RETRYD_WORK_DIR"
/* The owner's name, for a %u in our options. Slurm sets its own only as each task starts. */
#define NOTE_USER NOTE_PREFIX "RETRYD_USER"
/* The client ran under a guard of this many bytes, which Slurm must not propagate. */
#define NOTE_PARENT_CAP NOTE_PREFIX "RETRYD_PARENT_CAP"
/* A random number that tells this submission from an older job with its id. */
#define NOTE_SUBMISSION NOTE_PREFIX "RETRYD_SUBMISSION"
/* sbatch's arguments, for `retryd retry`. */
#define NOTE_COMMAND NOTE_PREFIX "RETRYD_COMMAND"
/* sbatch was given no --open-mode, so the site's JobFileAppend decides. */
#define NOTE_NO_OPEN_MODE NOTE_PREFIX "RETRYD_NO_OPEN_MODE"
/* From a script to its steps on other nodes: VAR_RESTART_COUNT is only that of a parent job. */
#define NOTE_FIRST_ATTEMPT NOTE_PREFIX "RETRYD_FIRST_ATTEMPT"
/* This srun made the allocation, so the job ends with its step. */
#define NOTE_SOLE_STEP NOTE_PREFIX "RETRYD_SOLE_STEP"

/* Where Slurm itself keeps an option. With NOTE_PREFIX before it, clients read it as if typed. */
struct variable_name {
    char text[80];
};
struct variable_name option_variable(const char *prefix, enum option_id id);

bool job_env_has(spank_t spank, const char *name);
/* The number that the variable begins with, or UNSET. */
int64_t job_env_number(spank_t spank, const char *name);
void job_env_set_number(spank_t spank, const char *name, int64_t value);

/* The calls of libslurm that differ between its releases. Each returns as libslurm does. */
#pragma once

#include <signal.h>
#include <slurm/slurm.h>
#include <stdbool.h>

#define SLURM_AT_LEAST(major, minor) (SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(major, minor, 0))

/* Without SHOW_LOCAL, each request is preceded by another, about federations. */
#define SHOW_HERE (SHOW_ALL | SHOW_LOCAL)

#if SLURM_AT_LEAST(25, 11)
#define STEP_OF(job, step) \
    ((slurm_step_id_t){.job_id = (job), .step_het_comp = NO_VAL, .step_id = (step)})
#endif

/* How slurm_load_job() and slurm_requeue() take a job. */
#if SLURM_AT_LEAST(26, 5)
#define JOB_ARGUMENT(job_id) STEP_OF(job_id, NO_VAL)
#else
#define JOB_ARGUMENT(job_id) (job_id)
#endif

/* Older releases can end a waiting job only as CANCELLED. */
#ifdef KILL_FAIL_JOB
#define KILL_AS_FAILED KILL_FAIL_JOB
#else
#define KILL_AS_FAILED 0
#endif

#ifdef CR_MEMORY
#define SELECT_MEMORY_FLAG CR_MEMORY
#else
#define SELECT_MEMORY_FLAG SELECT_MEMORY
#endif

#if SLURM_AT_LEAST(25, 5)
#define EPILOG_TIMEOUT_FIELD epilog_timeout
#else
#define EPILOG_TIMEOUT_FIELD prolog_epilog_timeout
#endif

/* Older releases call a job that exits 0 in its grace time COMPLETED. */
#ifndef GRACE_PREEMPT
#define GRACE_PREEMPT 0
#endif

static inline const char *failed_node_of(const slurm_job_info_t *job)
{
#if SLURM_AT_LEAST(23, 2)
    return job->failed_node;
#else
    (void)job;
    return NULL;
#endif
}

/* Before 24.11, a job could not be changed while slurmdbd was taking its record. */
static inline bool is_accounting_busy(int code)
{
#if SLURM_AT_LEAST(24, 11)
    (void)code;
    return false;
#else
    return code == ESLURM_JOB_SETTING_DB_INX;
#endif
}

static inline int complete_job(uint32_t job_id, uint32_t status)
{
#if SLURM_AT_LEAST(25, 11)
    return slurm_complete_job(&STEP_OF(job_id, NO_VAL), status);
#else
    return slurm_complete_job(job_id, status);
#endif
}

static inline int kill_step(uint32_t job_id, uint32_t step_id)
{
#if SLURM_AT_LEAST(25, 11)
    return slurm_kill_job_step(&STEP_OF(job_id, step_id), SIGKILL, 0);
#elif SLURM_AT_LEAST(23, 11)
    return slurm_kill_job_step(job_id, step_id, SIGKILL, 0);
#else
    return slurm_kill_job_step(job_id, step_id, SIGKILL);
#endif
}

static inline int load_steps(uint32_t job_id, job_step_info_response_msg_t **found)
{
#if SLURM_AT_LEAST(25, 11)
    return slurm_get_job_steps(&STEP_OF(job_id, NO_VAL), found, SHOW_HERE);
#else
    return slurm_get_job_steps(0, job_id, NO_VAL, found, SHOW_HERE);
#endif
}

static inline void address_update(job_desc_msg_t *update, uint32_t job_id)
{
#if SLURM_AT_LEAST(25, 11)
    update->step_id.job_id = job_id;
#else
    update->job_id = job_id;
#endif
}

/*
 * sbatch --wait returns 0 for a failed job that is cancelled while it waits for its retry. From
 * Slurm 26.05, it also does so at any requeue. So for a job with retries we wait in its place.
 */
#pragma once

#include "common/error.h"

/* Was sbatch told to wait? Under --quiet we cannot, and older releases are then left to it. */
bool wait_would_lose_job(void);

/* Waits for the job's last attempt as sbatch exits, and exits with that attempt's status. */
bool wait_take_over(struct error *error);

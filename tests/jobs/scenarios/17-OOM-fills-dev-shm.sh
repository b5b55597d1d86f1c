#!/bin/bash
#SBATCH --mem=100M
# The file has no name, so that it goes when the job does.
exec 3>"/dev/shm/$SLURM_JOB_ID"
rm "/dev/shm/$SLURM_JOB_ID"
head -c 400M /dev/zero >&3

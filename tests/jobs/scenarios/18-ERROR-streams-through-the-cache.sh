#!/bin/bash
#SBATCH --mem=100M
head -c 400M /dev/zero >"big-$SLURM_JOB_ID"
cat "big-$SLURM_JOB_ID" >/dev/null
rm "big-$SLURM_JOB_ID"
exit 1

#!/bin/bash
#SBATCH --time=1
started=$(date -d "$(squeue -h -j "$SLURM_JOB_ID" -o %S)" +%s)
sleep $((started + 58 - $(date +%s)))
scancel "$SLURM_JOB_ID"
sleep 600

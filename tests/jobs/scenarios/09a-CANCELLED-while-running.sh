#!/bin/bash
scancel "$SLURM_JOB_ID"
sleep 600

#!/bin/bash
scontrol requeuehold "$SLURM_JOB_ID"
sleep 600

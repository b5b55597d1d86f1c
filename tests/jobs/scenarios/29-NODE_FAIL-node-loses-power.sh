#!/bin/sh
#SBATCH --no-requeue -w n2
sleep 1
echo ready
sleep 600

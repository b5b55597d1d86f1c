#!/bin/bash
#SBATCH --time=1
trap 'exit 0' TERM
sleep 600 &
wait

#!/bin/bash
#SBATCH --time=1 --cpus-per-task=1
taskset -c 0 nice -n 19 /jobs/spin.bin 16

#!/bin/bash
#SBATCH --mem=200M
for _ in 1 2 3; do /jobs/eat.bin 100 8 & done
wait

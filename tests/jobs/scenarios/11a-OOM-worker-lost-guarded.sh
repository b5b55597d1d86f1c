#!/bin/bash
#SBATCH --mem=200M --mem-guard
for _ in 1 2 3; do /jobs/eat.bin 100 60 & done
wait
echo all workers returned

#!/bin/bash
#SBATCH --mem=300M --mem-guard
for _ in 1 2 3 4; do /jobs/eat.bin 120 60 & done
wait

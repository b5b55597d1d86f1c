#!/bin/bash
#SBATCH --mem=300M
srun true
srun --mem=100M /jobs/eat.bin 400
echo went on

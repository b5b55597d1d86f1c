#!/bin/sh
#SBATCH -N2 --mem=100M
srun python3 /jobs/ranks.py 150

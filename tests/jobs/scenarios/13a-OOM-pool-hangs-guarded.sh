#!/bin/bash
#SBATCH --mem=300M --mem-guard --time=10
python3 /jobs/pool.py 3 140

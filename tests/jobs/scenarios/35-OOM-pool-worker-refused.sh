#!/bin/bash
#SBATCH --mem=200M --mem-guard --time=1
python3 /jobs/pool.py 1 500

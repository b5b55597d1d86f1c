#!/bin/bash
#SBATCH --mem=200M --time=1
python3 /jobs/pool.py 2 140

#!/bin/bash
#SBATCH --time=1 --mem=100M
python3 /jobs/thrash.py 70 200

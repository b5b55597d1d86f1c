#!/bin/bash
#SBATCH --mem=400M --mem-guard
python3 -c 'import numpy; chunks = [numpy.ones(2_000_000) for _ in range(500)]'

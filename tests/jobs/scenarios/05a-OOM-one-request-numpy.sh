#!/bin/bash
#SBATCH --mem=400M --mem-guard
python3 -c 'import numpy; numpy.ones(2 ** 30)'
